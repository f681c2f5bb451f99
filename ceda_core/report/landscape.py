"""The landscape's findings in sentences."""

from ceda_core import text
from ceda_core.analysis.landscape.clustering import Landscape
from ceda_core.analysis.landscape.roster import Block
from ceda_core.stats.inference.risk import Risks


def one_risk(risks: Risks) -> str:
    """A single risk with its interval."""
    return text.risk(risks.risk[0], risks.low[0], risks.high[0], risks.at_least[0])


def overview(land: Landscape) -> str:
    """What the whole picture shows."""
    patients = text.counted(land.overall.n[0], "patient")
    size = f"{patients} and {text.counted(len(land.table), 'group')}"
    risks = land.clusters["expected"].dropna()
    if land.by_response or len(risks) < 2:
        return f"{size}. The risk of {land.risk_label} is {one_risk(land.overall)}."
    span = text.interval(risks.min(), risks.max())
    return f"{size}. From cluster to cluster, expect a risk of {land.risk_label} from {span}."


def headline(land: Landscape, block: Block) -> str:
    """Who a block's patients are, and their risk."""
    clusters = land.clusters.iloc[list(block.clusters)]
    first, last = clusters["cluster"].iloc[[0, -1]]
    place = f"cluster {first}" if first == last else f"clusters {first} to {last}"
    if block.name:
        return f"{block.name}, in {place}. Outcome: {block.outcomes[0]}."
    who = f"{text.counted(len(block.patients), 'patient')} of {place}"
    if block.branch:
        who += f" in branch {block.branch.name}"
    if not len(block.patients):
        return f"{who}."
    if block.risk is None or block.expected is None:
        return f"{who}. Outcome: {', '.join(block.outcomes)}."
    seen = text.percent(block.risk.risk[0], at_least=block.risk.at_least[0])
    events = text.counted(block.risk.events[0], "event")
    return f"{who}: expect {one_risk(block.expected)}. Observed {seen}, {events}."


def traits(block: Block, most: int = 3) -> str:
    """What sets a block's patients apart."""
    if not len(block.patients):
        return "Click where the picture is coloured, or on a strip for the whole cluster."
    if block.name:
        return f"In {block.higher:.0f} higher-risk and {block.lower:.0f} lower-risk groups."
    shares = [
        f"{level} ({text.percent(share, 0)} of them, {text.percent(overall, 0)} of all)"
        for level, share, overall in block.traits.head(most).itertuples(index=False)
    ]
    return f"{'; '.join(shares)}." if shares else "No level is much commoner here than overall."

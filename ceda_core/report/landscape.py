"""The landscape's findings in sentences."""

from ceda_core import text
from ceda_core.analysis.landscape.clustering import Landscape
from ceda_core.analysis.landscape.roster import Block
from ceda_core.measures import Measure
from ceda_core.stats.inference.risk import Risks


def one_risk(risks: Risks, measure: Measure) -> str:
    """A single estimate with its interval."""
    return measure.estimate(risks.risk[0], risks.low[0], risks.high[0], risks.at_least[0])


def overview(land: Landscape) -> str:
    """What the whole picture shows."""
    patients = text.counted(land.overall.n[0], "patient")
    size = f"{patients} and {text.counted(len(land.table), 'group')}"
    risks, measure = land.clusters["expected"].dropna(), land.measure
    if land.by_response or len(risks) < 2:
        return f"{size}. The {measure.phrase} is {one_risk(land.overall, measure)}."
    span = measure.interval(risks.min(), risks.max())
    return f"{size}. From cluster to cluster, expect a {measure.phrase} from {span}."


def headline(land: Landscape, block: Block) -> str:
    """Who a block's patients are, and their risk."""
    clusters = land.clusters.iloc[list(block.clusters)]
    first, last = clusters["cluster"].iloc[[0, -1]]
    place = f"cluster {first}" if first == last else f"clusters {first} to {last}"
    if block.name:
        return f"{block.name}, in {place}. Outcome: {block.outcomes[0]}."
    who = f"{text.counted(len(block.patients), 'patient')} of {place}"
    if block.branch:
        who += f" in branch {block.branch.title}"
    if not len(block.patients):
        return f"{who}."
    if block.risk is None or block.expected is None:
        return f"{who}. Outcome: {', '.join(block.outcomes)}."
    measure, risk = land.measure, block.risk
    seen = measure.value(risk.risk[0], at_least=risk.at_least[0])
    seen = ", ".join([seen, *measure.events(risk.events[0])])
    return f"{who}: expect {one_risk(block.expected, measure)}. Observed {seen}."


def traits(block: Block, most: int = 3) -> str:
    """What sets a block's patients apart."""
    if not len(block.patients):
        return "Click where the picture is coloured, or on a strip for the whole cluster."
    if block.name:
        return f"In {block.higher:.0f} groups marked ▲ and {block.lower:.0f} marked ▼."
    shares = [
        f"{level} ({text.percent(share, 0)} of them, {text.percent(overall, 0)} of all)"
        for level, share, overall in block.traits.head(most).itertuples(index=False)
    ]
    return f"{'; '.join(shares)}." if shares else "No level is much commoner here than overall."

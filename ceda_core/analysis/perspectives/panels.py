"""How do two features act together, in each sub-collection?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis import searching
from ceda_core.analysis.options import RULES
from ceda_core.analysis.perspectives.parts import Within, divide, require_testable
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted
from ceda_core.errors import CedaError, LimitError
from ceda_core.measures import Measure
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.inference.overlap import Overlap, simulate

MAX_PANELS = 160
MEMBERS = ("first", "second")


@dataclass(frozen=True, eq=False, repr=False)
class Interactions(Plotted):
    """A panel for each joint category of two features in each sub-collection.

    The columns of `table`:

    - `subcollection`, `levels`: the block's title and the panel's level of each feature.
    - `n`, `events`, `risk`, `risk_low`, `risk_high`, and `baseline`, the sub-collection's risk.
    - `overlap`: of the category's alternative and null distributions in its sub-collection.
    - `first_p`, `first_overlap`: the category against the other patients with its level of the
      second feature, which asks whether the first adds. The p-value allows for every panel.
    - `second_p`, `second_overlap`: the other way round.
    - `extra`: the features that give extra information over the other one, under the rule.
    - `note`: why a panel has no distributions or no test.
    """

    shown = ("subcollection", "levels", "n", "risk", "extra")

    table: pd.DataFrame
    overlaps: tuple[Overlap | None, ...]
    """The distributions for each row of `table`."""
    features: tuple[str, ...]
    labels: tuple[str, ...]
    fixed: str
    """What all these patients share, in words."""
    measure: Measure
    rule: str


def interactions(
    cohort: Cohort,
    features: Sequence[str],
    perspective: Sequence[str] = (),
    within: Within = None,
    rule: str = "adjusted",
    seed: int = 0,
    *,
    max_overlap: float = 0.1,
) -> Interactions:
    """Follow two features across the sub-collections of a perspective, or those `within` it.

    A feature gives extra information in a panel if that category differs from the other patients
    who share its level of the other feature. The "adjusted" rule tests this at 5% over all panels.
    "published" asks for an overlap of at most `max_overlap`, "published-loose" for p < 0.05.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        features: The two features.
        perspective: The features that split the cohort into sub-collections.
        within: A level for some features of the perspective, to follow one row of it.
        rule: "adjusted", "published" or "published-loose", as in `major_categories`.
        seed: Fixes the random draws.
        max_overlap: The largest overlap that the "published" rule confirms.

    Returns:
        A panel for each of their joint categories in each sub-collection.

    Example:
        >>> from ceda_core.examples import adults
        >>> len(interactions(adults(), ["Sex", "BMI"]).table) >= 6
        True
    """
    if rule not in RULES:
        raise CedaError(f"rule must be one of {', '.join(RULES)}, not {rule!r}.")
    searching.require_testable_rows(cohort)
    searching.require_unadjusted(cohort, "The panels of two features together")
    searching.require_plain_sample(cohort, "The panels of two features together")
    cohort.response.require_risk()
    pair = searching.chosen(cohort, features)
    names = tuple(f.name for f in pair)
    require_testable(cohort, names)
    divided = divide(cohort, perspective, within)
    if len(pair) != 2 or not set(names) <= set(divided.cohort.names):
        raise CedaError("Choose two different features that are not part of the perspective.")
    patients = replace(divided.cohort, features=tuple(map(divided.cohort.feature, names)))
    cells = np.array(list(product(*(np.unique(f.codes) for f in patients.features))), np.int64)
    if (panels := len(cells) * len(divided.parts)) > MAX_PANELS:
        raise LimitError(
            f"That makes {panels:,} panels; the most is {MAX_PANELS}. Follow one row of the "
            "perspective, or choose features with fewer levels."
        )

    rows: list[dict] = []
    levels = [(pair[0].levels[a], pair[1].levels[b]) for a, b in cells]
    for index, part in enumerate(divided.parts):
        work.report("Simulating the panels", index / len(divided.parts))
        block = _block(patients.take(np.flatnonzero(divided.part == index)), cells, seed)
        rows += [
            {"subcollection": part.title, "levels": named, **panel}
            for named, panel in zip(levels, block, strict=True)
        ]
    overlaps = tuple(row.pop("simulated") for row in rows)
    table = pd.DataFrame(rows)
    tests = table[["first_p", "second_p"]]
    table[tests.columns] = np.minimum(tests * tests.count().sum(), 1)
    figure, limit = {
        "adjusted": ("p", searching.ALPHA),
        "published": ("overlap", max_overlap),
        "published-loose": ("null_p", searching.ALPHA),
    }[rule]
    adds = table[[f"{member}_{figure}" for member in MEMBERS]].to_numpy() <= limit
    table["extra"] = [tuple(n for n, yes in zip(names, row, strict=True) if yes) for row in adds]
    table = table.drop(columns=[f"{member}_null_p" for member in MEMBERS])
    labels, measure = tuple(f.label for f in pair), cohort.response.measure
    return Interactions(table, overlaps, names, labels, divided.fixed, measure, rule)


def _block(part: Cohort, cells: Indices, seed: int) -> list[dict]:
    """The panels of one sub-collection, whose only features are the pair."""
    shape = tuple(len(f.levels) for f in part.features)
    category = np.ravel_multi_index([f.codes for f in part.features], shape)
    risks = risk_columns(part.response.risks(category, shape[0] * shape[1]))
    baseline = part.response.risk_of().risk[0]
    untested = {f"{m}_{key}": np.nan for m in MEMBERS for key in ("p", "overlap", "null_p")}
    panels: list[dict] = [
        {key: values[at] for key, values in risks.items()}
        | {"baseline": baseline, "overlap": np.nan, **untested, "simulated": None}
        for at in np.ravel_multi_index(tuple(cells.T), shape)
    ]
    usable = part.problem() is None
    for panel in panels:
        few = "Too few patients to test" if panel["n"] < searching.MIN_GROUP else ""
        silent = "Nothing to explain in this sub-collection"
        panel["note"] = "No patients" if not panel["n"] else few if usable else silent
    if not usable:
        return panels

    evidence, both = searching.evidence_of(part), np.array([[0, 1]])
    counts = evidence.sample.observed.tables(both).counts.reshape(*shape, -1)
    scores = evidence.scores.tables(both).counts.reshape(*shape, -1).astype(float)
    for panel, (a, b) in zip(panels, cells, strict=True):
        if not panel["n"]:
            continue
        panel["simulated"] = simulate(counts[a, b], evidence.sample.totals, seed)
        panel["overlap"] = panel["simulated"].error
        for member, parent in zip(MEMBERS, (np.s_[:, b], np.s_[a]), strict=True):
            rest = round(counts[parent].sum()) - panel["n"]
            if rest:
                versus = simulate(counts[a, b], counts[parent].sum(axis=0), seed)
                panel[f"{member}_overlap"], panel[f"{member}_null_p"] = versus.error, versus.p_value
            if min(panel["n"], rest) >= searching.MIN_GROUP:
                whole = scores[parent].sum(axis=0, keepdims=True)
                test = evidence.contrast(scores[a, b][None], whole, part.response.require_risk())
                kinds = 2 if len(part.response.categories) > 2 else 1
                panel[f"{member}_p"] = kinds * min(test.risk_p[0], test.mix_p[0])
    return panels

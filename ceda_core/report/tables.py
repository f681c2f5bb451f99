"""A report's tables, without small counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ceda_core.analysis.groups import Groups
from ceda_core.analysis.ranking import Ranking
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review
from ceda_core.cohort.timed import TimeResponse
from ceda_core.plots.theme import DIRECTION_WORDS
from ceda_core.recipe import Recipe
from ceda_core.report import words
from ceda_core.report.disclosure import cells
from ceda_core.report.disclosure.categories import (
    hidden_categories,
    merged,
    merged_feature,
    totals_hidden,
)
from ceda_core.report.disclosure.summaries import HIDDEN, Summary

MOST_SUBCOLLECTIONS, MOST_SETS = 60, 5000
_RISK = {
    "n": "Patients",
    "events": "Events",
    "risk": "Risk",
    "risk_low": "95% from",
    "risk_high": "95% to",
}
_PERCENTS = dict.fromkeys(("Risk", "95% from", "95% to"), words.percent)


@dataclass(frozen=True, eq=False)
class Table:
    """Texts and exact numbers, with how a page words them. Unnamed numbers are counts."""

    title: str
    note: str
    frame: pd.DataFrame
    formats: Mapping[str, Callable[[Any], str]] = field(default_factory=dict)
    labels: int = 1
    """How many columns, from the left, name the row."""
    most: int | None = None
    """How many rows a page shows. A workbook has them all."""


def flow(review: Review, recipe: Recipe, cohort: Cohort) -> Table:
    """From the file's rows to the patients analysed."""
    steps = [(_reason(step.reason, review, recipe), step.rows) for step in review.flow.exclusions]
    if others := review.flow.analysed - cohort.n:
        steps.append((f"Not in the sub-collection {cohort.title}", others))
    counts = np.array([rows for _, rows in steps], int)
    # The first row is the sum of the rest, and is the least missed.
    hidden = cells.small(counts, recipe.sharing.hide_up_to)
    rows = [
        ("Rows read", HIDDEN if hidden.any() else review.flow.read),
        *(
            (f"Left out: {why}", HIDDEN if secret else n)
            for (why, n), secret in zip(steps, hidden, strict=True)
        ),
        ("Patients analysed" if cohort.rows_are_patients else "Rows analysed", cohort.n),
    ]
    return Table("Patient flow", "", pd.DataFrame(rows, columns=["Step", "Rows"]))


def _reason(reason: str, review: Review, recipe: Recipe) -> str:
    """A filter on an identifier or on free text lists values that may name patients."""
    for column in (review.column(rule.column) for rule in recipe.filters):
        naming = column.role in ("identifier", "text") or column.name == review.patient_id
        if naming and f"“{column.label}" in reason:
            return f"Outside a filter on {column.label}"
    return reason


def baseline(cohort: Cohort, perspective: Sequence[str], limit: int) -> Table:
    """Each feature's levels, among all these patients and in each sub-collection."""
    part, sizes = np.zeros(cohort.n, np.intp), {f"{cohort.title} (n = {cohort.n:,})": cohort.n}
    note = "Patients, with their share of the column. Missing is listed wherever a value is."
    if limit:
        note += " Where too few are missing to show, they are merged with another level."
    if perspective:
        by = merged_feature(cohort, perspective, limit, "size")
        if 1 < len(by.levels) <= MOST_SUBCOLLECTIONS:
            part = by.codes.astype(np.intp)
            named = zip(by.levels, np.bincount(part), strict=True)
            sizes |= {f"{by.describe(level)} (n = {n:,})": n for level, n in named}
        else:
            note += " The sub-collections are too many or too small to show."
    width, rows = part.max() + 1, []
    for name in cohort.without(perspective).names:
        feature = merged_feature(cohort, [name], limit, "size")
        counts = np.bincount(feature.codes * width + part, minlength=len(feature.levels) * width)
        counts = counts.reshape(-1, width)
        shown = np.where(cells.crossed(counts, limit), HIDDEN, counts.astype(object))
        for level, total, line in zip(feature.levels, counts.sum(axis=1), shown, strict=True):
            rows.append([feature.label, level, total, *(line if width > 1 else ())])
    formats = {title: partial(_with_share, n) for title, n in sizes.items()}
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *sizes])
    return Table("Baseline", note, frame, formats, labels=2)


def _with_share(n: int, count: int) -> str:
    return f"{words.count(count)} ({words.percent(count / n, 0)})"


def risks(cohort: Cohort, sets: Sequence[Sequence[str]], limit: int) -> Table:
    """The risk at each level of some features or sets of them."""
    found = filter(None, (merged(cohort, features, limit, "risk") for features in sets))
    rows = [
        [table.labels[0], levels[0], *figures]
        for table in found
        for levels, *figures in table.rows[["levels", *_RISK]].to_numpy()
    ]
    note = f"Risk of {cohort.response.risk_label}, by sub-collection and by confirmed factor."
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *_RISK.values()])
    return Table("Risk by level", note, frame, _PERCENTS, labels=2, most=60)


def ranking(cohort: Cohort, ranked: Ranking, limit: int) -> Table:
    """The selected factors, the other single features, then the sets that rank best."""
    chosen = ranked.selected.index
    others = ranked.table.drop(chosen).sort_values("order", kind="stable", key=lambda o: o > 1)
    table = pd.concat([ranked.table.loc[chosen], others.head(MOST_SETS)])
    rare = totals_hidden(cohort, limit).outcomes.any()
    # With the baseline table's counts, one feature's entropy could be solved for a cell.
    secret = [
        len(names) == 1 and hidden_categories(cohort, names, limit).outcomes.any()
        for names in table["features"]
    ]
    frame = pd.DataFrame(
        {
            "Features": [ranked.name(features) for features in table["features"]],
            "Role": table["role"].astype(object).fillna("not tested").str.capitalize(),
            "Adjusted drop": table["adjusted_drop"].round(4),
            "CE": table["ce"].astype(object).mask(np.array(secret) | rare, HIDDEN),
            "p-value": table["p_value"],
        }
    )
    entropy = partial(words.number, decimals=4)
    formats = {
        "Adjusted drop": entropy,
        "CE": entropy,
        "p-value": partial(words.shuffled_p, least=ranked.least_p),
    }
    note = (
        "The selected factors come first, then the other single features. CE is the uncertainty "
        "left; the adjusted drop is how much is removed beyond chance. The p-values allow for the "
        "whole search."
    )
    return Table("Ranking", note, frame, formats, labels=2, most=15)


def groups(found: Groups, shown: Summary) -> Table:
    """Every confirmed group."""
    table = shown.table
    frame = pd.DataFrame(
        {
            "Patients with": table["conditions"].map(" + ".join),
            "Direction": table["direction"].map(DIRECTION_WORDS),
            **{title: table[name] for name, title in _RISK.items()},
            "p-value": table["p_value"],
        }
    )
    formats = _PERCENTS | {"p-value": partial(words.shuffled_p, least=found.least_p)}
    note = f"Risk of {found.risk_label}. Strongest evidence first, and hidden groups last."
    return Table("Confirmed groups", note, frame, formats, labels=2, most=15)


def cut_points(review: Review, cohort: Cohort) -> Table:
    """Where numbers were cut into bins."""
    response = cohort.response
    binned = [c for c in review.columns if c.cuts and (c.used or c.name in response.columns)]
    rows = [(column.label, _exactly(column.cuts or ())) for column in binned]
    note = "A value at a cut point is in the bin above it."
    if isinstance(response, TimeResponse):
        rows = [row for row, column in zip(rows, binned, strict=True) if column.used]
        rows.insert(
            0, (f"Time ({response.unit})" if response.unit else "Time", _exactly(response.cuts))
        )
        note += " A time at a cut point is in the bin below it, and the last is the horizon."
    return Table("Cut points", note, pd.DataFrame(rows, columns=["Column", "Cut points"]), labels=2)


def _exactly(cuts: Sequence[float]) -> str:
    return "; ".join(np.format_float_positional(cut, trim="-") for cut in cuts)

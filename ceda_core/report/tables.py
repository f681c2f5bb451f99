"""A report's tables, without small counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors.ranking import Ranking
from ceda_core.analysis.factors.stated import Stated
from ceda_core.analysis.factors.tables import categorise
from ceda_core.analysis.groups.categories import Groups
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review
from ceda_core.plots.theme import DIRECTION_WORDS
from ceda_core.recipe import Recipe
from ceda_core.report.disclosure.ledger import Ledger, hidden_cells, stand_ins
from ceda_core.report.disclosure.release import MOST_GROUPS, Release
from ceda_core.report.disclosure.summaries import HIDDEN, blanked_groups, rounded_rest

MOST_SUBCOLLECTIONS, MOST_SETS = 60, 5000
_RISK = {
    "n": "Patients",
    "events": "Events",
    "risk": "Risk",
    "risk_low": "95% from",
    "risk_high": "95% to",
}
_EXPECTED = {"expected": "Expected risk", "expected_low": "95% from", "expected_high": "95% to"}
_ADJUSTED = {
    "adjusted": "Adjusted risk",
    "adjusted_low": "Adjusted, 95% from",
    "adjusted_high": "Adjusted, 95% to",
    "observed_over_expected": "Observed ÷ expected",
}
_PERCENTS = dict.fromkeys(("Risk", "95% from", "95% to"), text.percent)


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


def flow(review: Review, recipe: Recipe, whole: Release, cohort: Cohort) -> Table:
    """From the file's rows to the patients analysed."""
    steps = [(_reason(step.reason, review, recipe), step.rows) for step in review.flow.exclusions]
    if others := review.flow.analysed - cohort.n:
        steps.append((f"Not in the sub-collection {cohort.title}", others))
    # No other count is about the excluded rows, so they have a ledger to themselves.
    step = stand_ins(np.array([rows for _, rows in steps], int))
    excluded = Ledger(len(step), whole.limit)
    hidden = [not excluded.admit([step == at]) for at in range(len(steps))]
    if others:
        hidden[-1] |= not whole.admit(~np.isin(whole.cohort.rows, cohort.rows), "size")
    read = "Rows read, with those that the sheet hides" if review.flow.hidden else "Rows read"
    # The first row is the sum of the rest, and is the least missed.
    rows = [
        (read, review.flow.read if excluded.admit([step >= 0]) else HIDDEN),
        *(
            (f"Left out: {why}", HIDDEN if secret else n)
            for (why, n), secret in zip(steps, hidden, strict=True)
        ),
        (f"{cohort.study.unit.capitalize()}s analysed", cohort.n),
    ]
    return Table("Patient flow", "", pd.DataFrame(rows, columns=["Step", "Rows"]))


def _reason(reason: str, review: Review, recipe: Recipe) -> str:
    """A filter on an identifier or on free text lists values that may name patients."""
    for column in (review.column(rule.column) for rule in recipe.filters):
        naming = column.role in ("identifier", "text") or column.name == review.patient_id
        if naming and f"“{column.label}" in reason:
            return f"Outside a filter on {column.label}"
    return reason


def baseline(release: Release, perspective: Sequence[str]) -> Table:
    """Each feature's levels, among all these patients and in each sub-collection."""
    cohort = release.cohort
    part, sizes = np.zeros(cohort.n, np.intp), {f"{cohort.title} (n = {cohort.n:,})": cohort.n}
    note = "Patients, with their share of the column. Missing is listed wherever a value is."
    if release.limit:
        note += " Where too few are missing to show, they are merged with another level."
    if perspective:
        by = release.merged_feature(perspective, "size")
        if 1 < len(by.levels) <= MOST_SUBCOLLECTIONS:
            part = by.codes.astype(np.intp)
            named = zip(by.levels, np.bincount(part), strict=True)
            sizes |= {f"{by.describe(level)} (n = {n:,})": n for level, n in named}
        else:
            note += " The sub-collections are too many or too small to show."
    width, rows = part.max() + 1, []
    for name in cohort.without(perspective).names:
        with release.ledger.introducing(name):
            feature = release.merged_feature([name], "size")
            cell = feature.codes * width + part
            counts = np.bincount(cell, minlength=len(feature.levels) * width).reshape(-1, width)
            placed = release.placed(cell, -1)
            hidden = hidden_cells(release.ledger, placed, counts, [name, *perspective])
        shown = np.where(hidden, HIDDEN, counts.astype(object))
        for level, total, line in zip(feature.levels, counts.sum(axis=1), shown, strict=True):
            rows.append([feature.label, level, total, *(line if width > 1 else ())])
    formats = {title: partial(_with_share, n) for title, n in sizes.items()}
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *sizes])
    return Table("Baseline", note, frame, formats, labels=2)


def _with_share(n: int, count: int) -> str:
    return f"{text.count(count)} ({text.percent(count / n, 0)})"


def _bounded(table: pd.DataFrame) -> pd.DataFrame:
    """The table, with each risk that is only a lower bound in words."""
    risks = [
        text.percent(risk, at_least=True) if bound is True and not isinstance(risk, str) else risk
        for risk, bound in zip(table["risk"], table["at_least"].tolist(), strict=True)
    ]
    return table.assign(risk=pd.Series(risks, table.index, object))


def risks(release: Release, sets: Sequence[Sequence[str]], stated: Stated) -> Table:
    """The risk at each level of some features or sets of them."""
    found = filter(None, (release.merged(features, "risk") for features in sets))
    covariates = release.cohort.study.adjusted_for
    titles = _RISK | (_ADJUSTED if covariates else {})
    rows = [
        [table.labels[0], levels[0], *figures]
        for table in found
        for levels, *figures in _bounded(table.rows)[["levels", *titles]].to_numpy()
    ]
    note = (
        f"Risk of {release.cohort.response.risk_label}, by sub-collection and by confirmed factor."
    )
    if covariates:
        note += (
            f" Adjusted risks are standardised for {covariates}, which give the expected events."
        )
    if turned := text.listing(map(stated.name, stated.reversed), last=" and "):
        note += f" With the other factors held equal, the observed order turns round for {turned}."
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *titles.values()])
    formats = _PERCENTS | dict.fromkeys(_ADJUSTED.values(), text.percent)
    formats[_ADJUSTED["observed_over_expected"]] = partial(text.number, decimals=2)
    return Table("Risk by level", note, frame, formats, labels=2, most=60)


def ranking(release: Release, ranked: Ranking, stated: Stated) -> Table:
    """The stated factors, the other single features, then the sets that rank best."""
    found = ranked.table["features"][ranked.table["role"].isin(["major", "interaction"])]
    places = dict(zip(found, found.index, strict=True))
    chosen = [places[factor.features] for factor in stated.factors]
    others = ranked.table.drop(chosen).sort_values("order", kind="stable", key=lambda o: o > 1)
    table = pd.concat([ranked.table.loc[chosen], others.head(MOST_SETS)])
    rare = not Release.of(release.cohort, release.limit).total("outcomes")
    secret = [rare or _solves_a_cell(release, names) for names in table["features"]]
    frame = pd.DataFrame(
        {
            "Features": [ranked.name(features) for features in table["features"]],
            "Role": table["role"].astype(object).fillna("not tested").str.capitalize(),
            "Adjusted drop": table["adjusted_drop"].round(4),
            "CE": table["ce"].round(4).astype(object).mask(np.array(secret, bool), HIDDEN),
            "p-value": table["p_value"],
        }
    )
    entropy = partial(text.number, decimals=4)
    formats = {
        "Adjusted drop": entropy,
        "CE": entropy,
        "p-value": partial(text.shuffled_p, least=ranked.least_p),
    }
    note = (
        "The stated factors come first, then the other single features. A role does not hold the "
        "other factors equal, so not every major feature is stated. CE is the uncertainty "
        "left; the adjusted drop is how much is removed beyond chance. The p-values allow for the "
        "whole search."
    )
    if ranked.adjusted_for:
        note += f" All figures are beyond what is explained by {ranked.adjusted_for}."
    return Table("Ranking", note, frame, formats, labels=2, most=15)


def _solves_a_cell(release: Release, features: Sequence[str]) -> bool:
    """An entropy is one more equation about a table, which could give a cell that is hidden."""
    if len(features) > 1 or not release.limit:
        return frozenset(features) in release.ledger.guarded
    with release.ledger.trial():
        category = categorise(release.cohort, features)[0]
        return bool(release.hidden_rows(category, "outcomes", features).any())


def groups(release: Release, found: Groups, top: pd.DataFrame) -> Table:
    """Every confirmed group. Those in `top` are admitted already."""
    hidden = release.hidden_groups(found.table) & ~found.table.index.isin(top.index)
    table = rounded_rest(blanked_groups(found.table, hidden), found.table, release.limit).table
    table = _bounded(table)
    titles = _EXPECTED | {"n": "Patients", "events": "Events", "risk": "Observed risk"}
    formats: dict[str, Callable[[Any], str]] = dict(_PERCENTS)
    formats |= dict.fromkeys(("Expected risk", "Observed risk"), text.percent)
    note = f"Risk of {found.risk_label}, as expected in new patients and as observed."
    if covariates := release.cohort.study.adjusted_for:
        titles |= {name: _ADJUSTED[name] for name in ("adjusted", "observed_over_expected")}
        formats[titles["adjusted"]] = text.percent
        formats[titles["observed_over_expected"]] = partial(text.number, decimals=2)
        note += f" The direction is among patients alike in {covariates}, as is the adjusted risk."
    if found.rule == "adjusted":
        titles["returns"] = "Returns"
        note += " “Returns” is how often four fifths of the patients would confirm the group."
    frame = pd.DataFrame(
        {
            "Patients with": table["conditions"].map(" + ".join),
            "Direction": table["direction"].map(DIRECTION_WORDS),
            **{title: table[name] for name, title in titles.items()},
            "p-value": table["p_value"],
        }
    )
    formats |= {"Returns": text.roughly, "p-value": partial(text.shuffled_p, least=found.least_p)}
    note += " Strongest evidence first, and hidden groups last."
    if release.limit and len(table) > MOST_GROUPS:
        note += f" Past the {MOST_GROUPS:,} strongest, figures are rounded or hidden."
    return Table("Confirmed groups", note, frame, formats, labels=2, most=15)


def cut_points(review: Review, cohort: Cohort) -> Table:
    """Where numbers were cut into bins."""
    response = cohort.response
    own = [column.name for column in response.read_as]
    binned = [(c.label, c.cuts) for c in review.columns if c.cuts and (c.used or c.name in own)]
    rows = [(label, _exactly(cuts)) for label, cuts in (*response.own_cuts.items(), *binned)]
    note = f"A value at a cut point is in the bin above it. {response.cuts_note}".strip()
    return Table("Cut points", note, pd.DataFrame(rows, columns=["Column", "Cut points"]), labels=2)


def _exactly(cuts: Sequence[float]) -> str:
    return "; ".join(np.format_float_positional(cut, trim="-") for cut in cuts)

"""The figures of tables, groups and curves."""

from dataclasses import replace
from typing import Any

import numpy as np

from ceda_core import text, work
from ceda_core.analysis.factors import rank, risk_curve
from ceda_core.analysis.factors.expansion import Expansion, expand
from ceda_core.analysis.factors.tables import Contingency, categorise, contingency
from ceda_core.analysis.groups.categories import (
    confirmed_groups,
    group_reliability,
)
from ceda_core.analysis.groups.memberships import unpacked
from ceda_core.analysis.landscape.clustering import Landscape, landscape
from ceda_core.analysis.options import SearchOptions
from ceda_core.analysis.standardising import standardised_rows
from ceda_core.analysis.survival.curves import survival_curves
from ceda_core.cohort.model import Cohort
from ceda_core.columns.steps import steps_of
from ceda_core.errors import CedaError
from ceda_core.plots.curves import curves_figure
from ceda_core.plots.expansion import expansion_figure
from ceda_core.plots.forest import groups_forest, levels_forest
from ceda_core.plots.landscape import landscape_summary
from ceda_core.plots.ranking import curve_figure, volcano_figure
from ceda_core.plots.reliability import overlap_figure
from ceda_core.plots.tables import MAX_ROWS, contingency_heatmap, crossed_figure, largest
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.curves import coarse_curves, curves_test
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures.kinds import Kind, Sketch
from ceda_core.report.findings import admitted_top

_MOST_RANGES, _LONG = 5, 90


def _noun(release: Release) -> str:
    return release.cohort.response.measure.noun


def _risks(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    release.cohort.response.require_risk()
    table = release.merged(pin.features, "risk")
    if table is None or table.overall is None:
        return None
    rows, overall = standardised_rows(table.rows).dropna(subset="risk"), table.overall.risk[0]
    caption = (
        f"The {release.cohort.response.measure.phrase} with its 95% interval, above (▲) or below "
        "(▼) that of all these patients."
    )
    if table.adjusted_for:
        caption += f" It is standardised for {table.adjusted_for}."
    if len(rows) > MAX_ROWS:
        rows = rows.iloc[largest(rows, MAX_ROWS)]
        caption += f" The {MAX_ROWS} largest categories are drawn."
    return levels_forest(rows, overall, release.cohort.response.measure), caption


def _table(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    if table := release.merged(pin.features, "outcomes"):
        caption = (
            f"Patients by outcome. ▲ is above and ▼ below the {_noun(release)} in all of them."
        )
        return contingency_heatmap(table, pin.shares), caption
    if release.cohort.response.adverse is not None and (risks := _risks(release, recipe, pin)):
        return risks[0], f"The counts of each outcome are too small to show. {risks[1]}"
    return None


def _crossed(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    table = contingency(release.cohort, pin.features)
    hidden = release.hidden_rows(categorise(release.cohort, pin.features)[0], "risk", pin.features)
    if hidden.all():
        return None
    rows = table.rows[~hidden]
    levels = tuple(
        tuple(level for level in own if any(each[at] == level for each in rows["levels"]))
        for at, own in enumerate(table.levels)
    )
    if (figure := crossed_figure(replace(table, rows=rows, levels=levels))) is None:
        raise CedaError("These features make no grid.")
    caption = f"▲ is above and ▼ below the {_noun(release)} in all these patients."
    return figure, caption + " A cell that would reveal a small count is blank." * bool(
        hidden.any()
    )


def _volcano(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    options = recipe.search.model_dump(include={"max_order", "seed"})
    return volcano_figure(work.reuse(rank, release.cohort, **options)), (
        "Higher is clearer, and further out is a steeper trend. Of the marked features, about one "
        "in twenty is expected to be chance."
    )


def _curve(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    curve = work.reuse(risk_curve, release.cohort, feature="".join(pin.features))
    if not release.total("risk"):
        return None
    steps, feature = curve.steps, release.cohort.feature(pin.features[0])
    finer = own.feature if (own := steps_of(feature)) else feature
    hidden = np.flatnonzero(release.hidden_rows(finer.codes, "risk", pin.features))
    shown = steps[~steps["levels"].isin([(finer.levels[code],) for code in hidden])]
    caption = "The curve follows the raw values; the tables use the bins."
    caption += " Marks that would reveal a small count are left out." * (len(shown) < len(steps))
    return curve_figure(replace(curve, steps=shown)), caption


def _expansion(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    whole = expand(release.cohort, pin.features, pin.added)
    base = _admitted(release, whole.base)
    if base.rows.empty:
        return None
    finer = [_admitted(release, table, set(base.rows["levels"])) for table in whole.finer]
    result = Expansion(base, tuple(table for table in finer if len(table.rows)))
    caption = (
        "Each dark mark splits into finer categories. Below the line the outcome is more certain "
        f"than among all; ▲ and ▼ give the {_noun(release)}."
    )
    omitted = " Categories that would reveal a small count are left out." * (release.limit > 0)
    return expansion_figure(result), caption + omitted


def _admitted(release: Release, table: Contingency, parents: set | None = None) -> Contingency:
    """The rows whose outcomes may be told, of those that split one of the `parents`."""
    category, levels = categorise(release.cohort, table.features)
    kept = ~release.hidden_rows(category, "outcomes", table.features)
    kept &= [parents is None or each[:-1] in parents for each in levels]
    return replace(table, table=table.table[kept], rows=table.rows[kept])


def _groups(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    found = work.reuse(confirmed_groups, release.cohort, search=SearchOptions.of(recipe.search))
    if found.table.empty:
        raise CedaError("No group is confirmed.")
    top = admitted_top(release, SearchOptions.of(recipe.search))
    if top.empty:
        return None
    caption = (
        f"Without near-duplicates: the {_noun(release)} to expect in patients like these, with "
        "its 95% interval. “Returns” is how often four fifths of the patients would confirm one."
    )
    return groups_forest(top, found.overall.risk[0], found.measure), caption


def _reliability(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    cohort, levels = release.cohort, pin.levels or ()
    members = cohort.members(pin.features, levels)
    if not (release.total("outcomes") and release.admit(members, "outcomes", pin.features)):
        return None
    test = group_reliability(cohort, pin.features, levels, recipe.search.seed)
    caption = (
        f"The two distributions overlap by {text.number(test.error)}. The less they do, the more "
        "surely the group's uncertainty differs from everyone's."
    )
    return overlap_figure(test), caption


def clustered(cohort: Cohort, recipe: Recipe, pin: Pin) -> Landscape:
    """The landscape that a pin names."""
    options = pin.model_dump(include={"order", "clusters", "branches"})
    return work.reuse(landscape, cohort, **options, search=SearchOptions.of(recipe.search))


def _landscape(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    land = clustered(release.cohort, recipe, pin)
    n, limit = land.clusters["n"].to_numpy(), release.limit
    cluster = np.repeat(np.arange(len(n)), n)[land.positions]
    features = list(dict.fromkeys(name for names in land.table["features"] for name in names))
    counts = np.transpose([_in_groups(land, land.patterns[cluster == at]) for at in range(len(n))])
    low, high = share_ranges(counts, n, limit)
    kept = ~release.hidden_rows(cluster, "size", features) & (high - low < 1).all(axis=0)
    hidden = release.hidden_rows(cluster, "risk", features)
    if kept.sum() < 2:
        return None
    rows: list[Any] = list(land.clusters[kept].itertuples())
    measure = release.cohort.response.measure
    headings = [
        [
            row.cluster,
            "hidden" if secret else measure.value(row.expected, 0),
            f"of {row.n:,}",
            *([] if secret else measure.events(row.events)),
        ]
        for row, secret in zip(rows, hidden[kept], strict=True)
    ]
    caption = (
        f"Each column is a cluster of similar patients, with its expected {measure.noun} and its "
        "size. A cell gives the percentage of them who are in a group of "
        f"{measure.side(True)} (▲) or {measure.side(False)} (▼)"
    )
    caption += ", as a range; the lowest is left blank." if limit else "."
    caption += (
        " Only the expected figures are weighted; the rest are unweighted."
        * release.cohort.study.is_weighted
    )
    if not kept.all():
        caption += " The smallest clusters are left out."
    most = int(pin.options.get("rows", len(land.table)))
    if "rows" in pin.options and max(len(" + ".join(c)) for c in land.table["conditions"]) > _LONG:
        most = 2 * most // 3  # Every row then has three lines, and they must still fit a page.
    drawn = np.sort(np.argsort(-land.table["g"].to_numpy(), kind="stable")[:most])
    caption += f" The {most} strongest groups are drawn." * (most < len(land.table))
    cells = np.ix_(drawn, kept)
    return landscape_summary(land.table.iloc[drawn], headings, low[cells], high[cells]), caption


def _in_groups(land: Landscape, patterns: np.ndarray) -> np.ndarray:
    distinct, counts = np.unique(patterns, return_counts=True)
    return counts @ unpacked(distinct, len(land.table))


def share_ranges(counts: np.ndarray, n: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The ends of a range around each count's share of `n`, wider than `limit` patients."""
    if not limit:
        return counts / n, counts / n
    steps = np.clip(n // (limit + 1), 1, _MOST_RANGES)
    step = np.minimum(counts * steps // n, steps - 1)
    return step / steps, (step + 1) / steps


def _curves(release: Release, _recipe: Recipe, pin: Pin) -> Sketch:
    if limit := release.limit:
        curves = coarse_curves(release, pin.features, pin.levels)
    else:
        curves = survival_curves(release.cohort, pin.features, pin.levels)
    if curves is None:
        return None
    falling, bands = not pin.options.get("rising"), bool(pin.options.get("bands", True))
    figure = curves_figure(curves, falling=falling, bands=bands, points=limit > 0)
    caption = f"{'Aalen-Johansen' if curves.competing else 'Kaplan-Meier'} estimates"
    caption += " with 95% intervals" * bands
    if limit:
        for trace in figure.select_traces({"mode": "text"}):
            trace.text = [sentence.replace(text.UNDEFINED, "–") for sentence in trace.text]
        caption += (
            ", at the marked times only. The curve between them is withheld, since its steps "
            "would count a few patients. A dash hides a number at risk that would do so"
        )
    caption += "."
    if limit and curves.steps["at_least"].any():
        caption += " Where few were still followed, the risk may be higher than is marked."
    if covariates := release.cohort.study.adjusted_for:
        caption += f" They are as observed; the tables are adjusted for {covariates}."
    test, p_value = curves_test(release, pin.features, pin.levels)
    if text.defined(p_value):
        caption += f" {test} over all follow-up, not allowing for any search: {text.p_is(p_value)}."
    if curves.left_out:
        caption += f" The {curves.left_out:,} smallest categories are not drawn."
    return figure, caption


KINDS = {
    "table": Kind("Contingency table", _table),
    "crossed": Kind("{measure}", _crossed),
    "volcano": Kind("Volcano plot", _volcano),
    "curve": Kind("{measure}", _curve),
    "expansion": Kind("CE-expansion", _expansion),
    "risks": Kind("{measure}", _risks),
    "groups": Kind("Leading groups", _groups),
    "reliability": Kind("Reliability", _reliability),
    "landscape": Kind("Landscape of groups", _landscape, clustered),
    "curves": Kind("Survival curves", _curves),
}

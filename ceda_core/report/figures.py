"""A report's figures, each drawn from a pin and from results that hold no small count."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ceda_core import work
from ceda_core.analysis.curves import survival_curves
from ceda_core.analysis.groups import group_reliability, major_categories
from ceda_core.analysis.landscape import landscape
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.split import select
from ceda_core.errors import CedaError
from ceda_core.plots.curves import curves_figure
from ceda_core.plots.expansion import expansion_figure
from ceda_core.plots.forest import groups_forest, signs
from ceda_core.plots.landscape_summary import landscape_summary
from ceda_core.plots.reliability import overlap_figure
from ceda_core.plots.tables import MAX_ROWS, contingency_heatmap, largest
from ceda_core.recipe import Pin, Recipe
from ceda_core.report import words
from ceda_core.report.disclosure import categories, cells
from ceda_core.report.disclosure.curves import coarse_curves
from ceda_core.report.findings import top_groups

_TITLES = {
    "table": "Contingency table",
    "expansion": "CE-expansion",
    "risks": "Risk",
    "groups": "Highest and lowest risks",
    "reliability": "Reliability",
    "landscape": "Risk landscape",
    "curves": "Survival curves",
}
_SMALL = "This figure cannot be drawn without revealing a small count."
_STALE = "This figure cannot be drawn with the present response, features and search."
Sketch = tuple[go.Figure, str] | None
"""A figure with how to read it, or None if nothing of it is safe."""


@dataclass(frozen=True, eq=False)
class Drawn:
    """A pin's figure and caption or, without a figure, the reason."""

    pin: Pin
    title: str
    caption: str
    figure: go.Figure | None = None


def draw(whole: Cohort, recipe: Recipe, pin: Pin) -> Drawn:
    """Draw a pin under the recipe's search and its limit for small counts."""
    title = _TITLES[pin.figure]
    try:
        cohort = select(whole, list(pin.within), list(pin.within.values())) if pin.within else whole
        if pin.levels is not None:
            title += f" of {' + '.join(cohort.describe(pin.features, pin.levels))}"
        elif pin.features:
            title += f" by {' and '.join(cohort.feature(name).label for name in pin.features)}"
        if pin.within:
            title += f" ({cohort.title})"
        sketch = _SKETCHES[pin.figure](cohort, recipe, pin, recipe.sharing.hide_up_to)
    except CedaError:
        # An error's own text may hold a count.
        return Drawn(pin, title, _STALE)
    return Drawn(pin, title, _SMALL) if sketch is None else Drawn(pin, title, sketch[1], sketch[0])


def _risks(cohort: Cohort, _recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    cohort.response.require_risk()
    table = categories.merged(cohort, pin.features, limit, "risk")
    if table is None or table.overall is None:
        return None
    rows, overall = table.rows.dropna(subset="risk"), table.overall.risk[0]
    caption = "Risks with 95% intervals, above (▲) or below (▼) that of all these patients."
    if len(rows) > MAX_ROWS:
        rows = rows.iloc[largest(rows, MAX_ROWS)]
        caption += f" The {MAX_ROWS} largest categories are drawn."
    rows = rows.assign(conditions=rows["levels"], direction=signs(rows["risk"].to_numpy(), overall))
    return groups_forest(rows, overall, table.risk_label), caption


def _table(cohort: Cohort, recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    if table := categories.merged(cohort, pin.features, limit, "outcomes"):
        caption = "Patients by outcome. ▲ is above and ▼ below the risk of all of them."
        return contingency_heatmap(table, pin.shares), caption
    if cohort.response.adverse is not None and (risks := _risks(cohort, recipe, pin, limit)):
        return risks[0], f"The counts of each outcome are too small to show. {risks[1]}"
    return None


def _expansion(cohort: Cohort, _recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    result = categories.safe_expansion(cohort, pin.features, pin.added, limit)
    caption = (
        "Each dark mark splits into finer categories. Below the line the outcome is more certain "
        "than among all; ▲ and ▼ give the risk."
    )
    omitted = " Categories that would reveal a small count are left out." * (limit > 0)
    return None if result is None else (expansion_figure(result), caption + omitted)


def _groups(cohort: Cohort, recipe: Recipe, _pin: Pin, limit: int) -> Sketch:
    found = work.reuse(major_categories, cohort, **recipe.search.model_dump())
    if found.table.empty:
        raise CedaError("No group is confirmed.")
    top = work.reuse(top_groups, cohort, limit=limit, **recipe.search.model_dump())
    if top.empty or categories.totals_hidden(cohort, limit).risk.any():
        return None
    caption = (
        "The most extreme confirmed groups with 95% intervals, without near-duplicates. They were "
        "picked for standing out, so in new patients expect risks nearer the line."
    )
    return groups_forest(top, found.overall.risk[0], found.risk_label), caption


def _reliability(cohort: Cohort, recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    levels = pin.levels or ()
    if categories.has_small_outcome(cohort, cohort.members(pin.features, levels), limit):
        return None
    test = group_reliability(cohort, pin.features, levels, recipe.search.seed)
    caption = (
        f"The two distributions overlap by {words.number(test.error)}. The less they do, the more "
        "surely the group's uncertainty differs from everyone's."
    )
    return overlap_figure(test), caption


def _landscape(cohort: Cohort, recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    options = pin.model_dump(include={"order", "clusters", "branches"})
    land = work.reuse(landscape, cohort, **options, **recipe.search.model_dump())
    n = land.clusters["n"].to_numpy()
    hidden = cells.hidden_rows(n, land.clusters["events"].to_numpy(), None, limit)
    counts = np.add.reduceat(land.matrix[land.order], land.clusters["start"], dtype=np.intp).T
    low, high = cells.share_ranges(counts, n, limit)
    kept = ~hidden.size & (high - low < 1).all(axis=0)
    if kept.sum() < 2:
        return None
    rows: list[Any] = list(land.clusters[kept].itertuples())
    headings = [
        [row.cluster, "hidden" if secret else words.percent(row.risk, 0), f"of {row.n:,}"]
        for row, secret in zip(rows, hidden.risk[kept], strict=True)
    ]
    caption = (
        "Each column is a cluster of similar patients, with its risk and size. A cell gives the "
        "percentage of them who are in a group of higher (▲) or lower (▼) risk"
    )
    caption += ", as a range; the lowest is left blank." if limit else "."
    if not kept.all():
        caption += " The smallest clusters are left out."
    return landscape_summary(land.table, headings, low[:, kept], high[:, kept]), caption


def _curves(cohort: Cohort, _recipe: Recipe, pin: Pin, limit: int) -> Sketch:
    if limit:
        curves = coarse_curves(cohort, pin.features, pin.levels, limit)
    else:
        curves = survival_curves(cohort, pin.features, pin.levels)
    if curves is None:
        return None
    figure = curves_figure(curves)
    caption = (
        f"{'Aalen-Johansen' if curves.competing else 'Kaplan-Meier'} estimates with 95% bands."
    )
    if limit:
        figure.update_traces(line_shape="linear", selector={"mode": "lines"})
        for trace in figure.select_traces({"mode": "text"}):
            trace.text = [text.replace(words.UNDEFINED, "–") for text in trace.text]
        caption += (
            f" Lines join times with no event, or more than {limit}, between them. A dash hides a "
            "number at risk that would reveal a small count."
        )
    if curves.left_out:
        caption += f" The {curves.left_out:,} smallest categories are not drawn."
    return figure, caption


_SKETCHES = {
    "table": _table,
    "expansion": _expansion,
    "risks": _risks,
    "groups": _groups,
    "reliability": _reliability,
    "landscape": _landscape,
    "curves": _curves,
}

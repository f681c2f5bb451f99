"""The figures of follow-up and censoring."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ceda_core import work
from ceda_core.analysis.survival import censoring_table, follow_up
from ceda_core.analysis.survival.endings import ENDS
from ceda_core.errors import CedaError
from ceda_core.plots import censoring
from ceda_core.recipe import Pin, Recipe
from ceda_core.report.disclosure.curves import admitted_bins, admitted_times
from ceda_core.report.disclosure.pictures import pooled_bars
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures.kinds import LEFT_OUT, POOLED, Kind, Sketch, redraw_bars
from ceda_core.report.tables.follow_up import admitted_sensitivity
from ceda_core.stats.survival import CENSORED, redistribute


def _times(release: Release, _recipe: Recipe, _pin: Pin) -> Sketch:
    result, caption = work.reuse(follow_up, release.cohort), "Dashed lines end the time bins."
    if not release.limit:
        return censoring.times_histogram(result), caption
    table, response = result.table.copy(), result.response
    bar = np.searchsorted(table["start"].iloc[1:], response.time, "left")
    for status, name in ENDS.items():
        table[name] = pooled_bars(release, response.status == status, bar, len(table))
    totals = table[list(ENDS.values())].sum()
    if not totals.any():
        return None
    figure = censoring.times_histogram(replace(result, table=table))
    for trace in figure.data:
        redraw_bars(trace, np.array(trace.y))
    omitted = round(totals.sum()) < release.cohort.n
    return figure, caption + POOLED + " A panel that would reveal one is left out." * omitted


def _weights(release: Release, _recipe: Recipe, _pin: Pin) -> Sketch:
    result, who = work.reuse(follow_up, release.cohort), "one patient, as an example"
    if release.limit:
        own, who = result.response, "an imagined patient who is censored at a round time"
        if not release.admit_all(own.observed.codes.astype(np.intp), "size"):
            return None
        times = [0.0, *admitted_times(release)]
        # They count for nothing, and so leave the curve as it is.
        time, status = np.append(times, own.time), np.append([CENSORED] * len(times), own.status)
        counts = np.append(np.zeros(len(times)), own.counts)
        shares = redistribute(time, status, own.cuts, competing=own.competing, counts=counts)
        result = replace(
            result,
            examples=pd.DataFrame({"time": times, "ended": "censored"}),
            weights=pd.DataFrame(shares[: len(times)].round(2), columns=result.weights.columns),
        )
    return censoring.redistribution_heatmap(result), f"Each row is {who}, and adds up to 100%."


def _crossed(release: Release, recipe: Recipe, pin: Pin) -> Sketch:
    result = work.reuse(censoring_table, release.cohort, seed=recipe.search.seed)
    rows, columns = admitted_bins(release, result)
    if rows.empty or columns.empty:
        return None
    caption = (
        "The time that was not seen is filled in as if the two were independent. So the table "
        "follows from its margins, counts no actual patients, and tests nothing."
    )
    if len(rows) + len(columns) < len(result.rows) + len(result.columns):
        caption += " Bins that would reveal a small count are left out."
    table = result.table.round(1) if release.limit else result.table
    draw = censoring.censoring_heatmap
    draw = draw if pin.figure == "censoring" else censoring.censoring_distributions
    return draw(replace(result, table=table, rows=rows, columns=columns)), caption


def _sensitivity(release: Release, recipe: Recipe, _pin: Pin) -> Sketch:
    result, rows = admitted_sensitivity(release, recipe)
    if result.table.empty:
        raise CedaError("There is no finding to test.")
    caption = (
        "Each line runs from the censored faring better (left) to worse (right). The large mark is "
        "the usual estimate, and the line below a group's is the other patients'."
    )
    caption += LEFT_OUT * (len(rows) < len(result.table))
    return (
        (censoring.sensitivity_figure(replace(result, table=rows)), caption) if len(rows) else None
    )


KINDS = {
    "sensitivity": Kind("{measure} under dependent censoring", _sensitivity),
    "times": Kind("Event and censoring times", _times, raw=True),
    "weights": Kind("Redistribution weights", _weights),
    "censoring": Kind("Censoring time by event time", _crossed),
    "censoring-entropies": Kind("Simulated rescaled CEs", _crossed),
}

"""Table 1: who the patients are."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import text
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, numbers
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.recipe import Recipe
from ceda_core.report.disclosure.ledger import hidden_cells, small
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.parts import Table
from ceda_core.stats.describing import between_means, between_shares, mean_and_sd, quartiles

MOST_COLUMNS = 60
DIFFERENCE, UNKNOWN = "Standardised difference", "Unknown"


class _Columns(NamedTuple):
    """How the patients are divided. With one name they are not."""

    part: NDArray[np.intp]
    names: Sequence[str] = ("",)
    features: Sequence[str] = ()
    words: str = ""
    is_outcome: bool = False


def column_choices(cohort: Cohort, recipe: Recipe) -> list[str]:
    """What Table 1 of these patients can be divided by, with the default first."""
    arms = cohort.study.arms
    offered = {
        "arm": arms and arms.feature.name in cohort.names,
        "perspective": recipe.perspective and not recipe.subcollection,
        "outcome": True,
        "none": True,
    }
    return [name for name, possible in offered.items() if possible]


def _columns(release: Release, recipe: Recipe) -> _Columns:
    cohort, response = release.cohort, release.cohort.response
    choices, whole = column_choices(cohort, recipe), _Columns(np.zeros(cohort.n, np.intp))
    by = recipe.sharing.by if recipe.sharing.by in choices else choices[0]
    if by == "none":
        return whole
    if by != "outcome":
        arms = cohort.study.arms
        features = [arms.feature.name] if arms and by == "arm" else recipe.perspective
        merged = release.merged_feature(features, "size")
        if not 1 < len(merged.levels) <= MOST_COLUMNS:
            return whole
        names = list(map(merged.describe, merged.levels))
        return _Columns(merged.codes.astype(np.intp), names, features, merged.label)
    if response.halves:
        names = [text.capitalised(response.risk_label), "Other patients"]
        columns = _Columns((~response.events).astype(np.intp), names, (), "outcome", True)
        return columns if release.total("risk") else whole
    seen = response.observed
    present, part = np.unique(seen.codes, return_inverse=True)
    names = [seen.describe(seen.levels[at]) for at in present]
    return _Columns(part, names, (), "outcome") if release.total("outcomes") else whole


def baseline(release: Release, recipe: Recipe, features: Sequence[str], chosen: str) -> Table:
    """Some features among all these patients, and by arm, perspective or outcome."""
    cohort, by = release.cohort, _columns(release, recipe)
    weights, divided = cohort.response.counts, len(by.names) > 1
    parts: list[NDArray | slice] = [slice(None)]
    parts += [np.flatnonzero(by.part == at) for at in range(len(by.names) * divided)]
    titles = zip([cohort.title, *by.names], parts, strict=False)
    headings = [f"{title} (n = {text.count(len(weights[part]))})" for title, part in titles]
    rows = []
    for feature in (cohort.feature(name) for name in features if name not in by.features):
        with release.ledger.introducing(feature.name):
            if is_measure(feature):
                own = _number(release, feature, by, parts, weights, recipe.sharing.numbers)
            else:
                own = _levels(release, feature, by, weights)
            rows += [[feature.label, *row][: 2 + len(parts) + divided] for row in own]
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *headings, *[DIFFERENCE] * divided])
    note = "Categories are patients, with their share of the column. Numbers are of known values."
    if cohort.study.is_weighted:
        note += " Counts are unweighted, and all other figures are weighted by the design."
    if by.is_outcome and cohort.response.has_time:
        note += " The other patients include those whose follow-up ended sooner."
    if len(by.names) > 2:
        note += " A standardised difference is the mean over all pairs of columns."
    if not divided and recipe.sharing.by != "none":
        note += " The patients' groups are too small or too many for a column each."
    if release.limit:
        note += " Where too few are unknown to show, they are merged with another level."
    caption = f"Characteristics of the {cohort.study.unit}s" + f", by {by.words}" * divided
    return Table.of("Baseline", caption, f"{note} {chosen}", frame, nested=True)


def _tabulated(codes: NDArray, by: _Columns, weights: NDArray | None = None) -> NDArray:
    """Levels × all patients and each column."""
    width, size = len(by.names), int(codes.max()) + 1
    sums = np.bincount(codes.astype(np.intp) * width + by.part, weights, size * width)
    return np.column_stack([sums.reshape(size, width).sum(axis=1), sums.reshape(size, width)])


def _cells(
    release: Release, name: str, codes: NDArray, by: _Columns, weights: NDArray
) -> tuple[list[list[str]], str]:
    """Each level's count and share in every column, and their standardised difference."""
    counts, shares = _tabulated(codes, by), _tabulated(codes, by, weights)
    shares /= shares.sum(axis=0)
    cell = release.placed(codes.astype(np.intp) * len(by.names) + by.part, -1)
    hidden = hidden_cells(release.ledger, cell, counts[:, 1:], [name, *by.features])
    rows = [
        [HIDDEN if n < 0 else f"{text.count(n)} ({text.percent(share)})" for n, share in row]
        for row in np.dstack([np.where(np.insert(hidden, 0, False, 1), -1, counts), shares])
    ]
    return rows, HIDDEN if hidden.any() else _mean(between_shares(shares.T[1:]))


def _mean(differences: NDArray) -> str:
    return text.number(float(differences.mean()), 2) if len(differences) else ""


def _levels(
    release: Release, feature: Feature, by: _Columns, weights: NDArray
) -> Iterator[list[str]]:
    merged = release.merged_feature([feature.name], "size")
    if by.is_outcome:
        # Table 2 merges these rows, and may then not find its neighbours told already.
        release.merged_feature([feature.name], "risk")
    rows, difference = _cells(release, feature.name, merged.codes, by, weights)
    for at, (level, cells) in enumerate(zip(merged.levels, rows, strict=True)):
        yield [UNKNOWN if level == MISSING else level, *cells, "" if at else difference]


def _number(
    release: Release,
    feature: Feature,
    by: _Columns,
    parts: list[NDArray | slice],
    weights: NDArray,
    summary: str,
) -> Iterator[list[str]]:
    values = numbers(feature)
    unknown = np.isnan(values)
    known = [(values[part][~unknown[part]], weights[part][~unknown[part]]) for part in parts]
    # With one column hidden, the others and the total would still give its mean.
    few = small([len(own) for own, _ in known], release.limit)
    few[1:] = few.any()
    summarise = quartiles if summary == "median" else mean_and_sd
    figures = [summarise(*each) if len(each[0]) else np.zeros(0) for each in known]
    decimals = _decimals(known[0][0], np.concatenate(figures))
    cells = [
        HIDDEN if secret else _written(own, decimals)
        for own, secret in zip(figures, few, strict=True)
    ]
    means, sds = np.reshape([mean_and_sd(*each) for each in known[1:]], (-1, 2)).T
    name = "mean (SD)" if summary == "mean" else "median (quartiles)"
    yield [name, *cells, HIDDEN if few.any() else _mean(between_means(means, sds))]
    if unknown.any():
        cells = [HIDDEN] * len(parts)
        if release.admit_all(unknown.astype(np.intp), "size", [feature.name]):
            cells = _cells(release, feature.name, unknown, by, weights)[0][1]
        yield [UNKNOWN, *cells, ""]


def _decimals(known: NDArray, figures: NDArray) -> int:
    """Enough to show a twentieth of the spread, or fewer if those show the figures exactly."""
    spread = len(known) and (np.ptp(np.quantile(known, [0.25, 0.75])) or known.std())
    most = max(1 - int(np.floor(np.log10(spread / 2))), 0) if spread else 3
    return next((k for k in range(most) if np.allclose(figures, figures.round(k), 1e-9, 0)), most)


def _written(figures: NDArray, decimals: int) -> str:
    words = [text.number(figure, decimals) for figure in figures]
    if len(words) == 3:
        return f"{words[1]} ({text.between(words[0], words[2])})"
    return "{} ({})".format(*words) if words else text.UNDEFINED

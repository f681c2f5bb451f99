"""Table 1: who the patients are."""

from collections.abc import Iterator, Sequence
from itertools import combinations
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
from ceda_core.stats.describing import Moments, level_moments, moments, quartiles, standardised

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
    parts = [np.ones(cohort.n, bool), *(by.part == at for at in range(len(by.names) * divided))]
    titles = zip([cohort.title, *by.names], parts, strict=False)
    headings = [f"{title} (n = {text.count(part.sum())})" for title, part in titles]
    rows = []
    for feature in (cohort.feature(name) for name in features if name not in by.features):
        with release.ledger.introducing(feature.name):
            if is_measure(feature):
                own = _number(release, feature, by, parts, weights, recipe.sharing.numbers)
            else:
                own = _levels(release, feature, by, parts, weights)
            rows += [[feature.label, *row][: 2 + len(parts) + divided] for row in own]
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *headings, *[DIFFERENCE] * divided])
    note = "Categories are patients, with their share of the column. Numbers are of known values."
    if np.ptp(weights):
        note += " Counts are of people, and all other figures are weighted by the design."
    if len(by.names) > 2:
        note += " A standardised difference is the mean over all pairs of columns."
    if not divided and recipe.sharing.by != "none":
        note += " The patients' groups are too small or too many for a column each."
    if release.limit:
        note += " Where too few are unknown to show, they are merged with another level."
    caption = f"Characteristics of the {cohort.study.unit}s" + f", by {by.words}" * divided
    return Table.of("Baseline", caption, f"{note} {chosen}", frame, nested=True)


def _counts(release: Release, name: str, codes: NDArray, by: _Columns) -> NDArray:
    """Levels × all patients and each column, with -1 for a count that is refused."""
    width, size = len(by.names), int(codes.max()) + 1
    cell = codes.astype(np.intp) * width + by.part
    counts = np.bincount(cell, minlength=size * width).reshape(size, width)
    hidden = hidden_cells(release.ledger, release.placed(cell, -1), counts, [name, *by.features])
    return np.column_stack([counts.sum(axis=1), np.where(hidden, -1, counts)])


def _difference(columns: Sequence[Moments]) -> str:
    gaps = [standardised(*pair) for pair in combinations(columns, 2)]
    return text.number(float(np.mean(gaps)), 2) if gaps else ""


def _levels(
    release: Release, feature: Feature, by: _Columns, parts: list[NDArray], weights: NDArray
) -> Iterator[list[str]]:
    merged = release.merged_feature([feature.name], "size")
    if by.is_outcome:
        # Table 2 merges these rows, and may then not find its neighbours told already.
        release.merged_feature([feature.name], "risk")
    counts = _counts(release, feature.name, merged.codes, by)
    shares = [level_moments(merged.codes[p], weights[p], len(counts)) for p in parts]
    difference = HIDDEN if (counts < 0).any() else _difference(shares[1:])
    for at, level in enumerate(merged.levels):
        cells = [
            HIDDEN if n < 0 else f"{text.count(n)} ({text.percent(own.mean[at])})"
            for n, own in zip(counts[at], shares, strict=False)
        ]
        yield [UNKNOWN if level == MISSING else level, *cells, "" if at else difference]


def _number(
    release: Release,
    feature: Feature,
    by: _Columns,
    parts: list[NDArray],
    weights: NDArray,
    summary: str,
) -> Iterator[list[str]]:
    values = numbers(feature)
    unknown = np.isnan(values)
    known = [part & ~unknown for part in parts]
    # With one column hidden, the others and the total would still give its mean.
    few = small([part.sum() for part in known], release.limit)
    few[1:] = few.any()
    figures = [_summary(values[part], weights[part], summary) for part in known]
    decimals = _decimals(values[~unknown], np.concatenate(figures))
    cells = [
        HIDDEN if secret else _written(own, decimals)
        for own, secret in zip(figures, few, strict=True)
    ]
    each = [moments(values[part], weights[part]) for part in known[1:]]
    name = "mean (SD)" if summary == "mean" else "median (quartiles)"
    yield [name, *cells, HIDDEN if few.any() else _difference(each)]
    if unknown.any():
        counts = np.full(len(parts), -1)
        if not release.hidden_rows(unknown.astype(np.intp), "size", [feature.name]).any():
            counts = _counts(release, feature.name, unknown, by)[1]
        cells = [
            HIDDEN
            if n < 0
            else f"{text.count(n)} ({text.percent(np.average(unknown[p], weights=weights[p]))})"
            for n, p in zip(counts, parts, strict=False)
        ]
        yield [UNKNOWN, *cells, ""]


def _summary(values: NDArray, weights: NDArray, summary: str) -> NDArray:
    """The mean and standard deviation, or the quartiles."""
    if not len(values):
        return np.zeros(0)
    if summary == "median":
        return quartiles(values, weights)
    mean, variance = moments(values, weights)
    return np.append(mean, np.sqrt(variance))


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

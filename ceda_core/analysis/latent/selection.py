"""Which patients and features the search for formulas takes, and notes on what it left."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.analysis.searching import require_plain_sample, require_unadjusted
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.columns.values import FEW
from ceda_core.errors import CedaError
from ceda_core.responses.classes import Classes
from ceda_core.stats.latent.chain import Floats
from ceda_core.text import counted, listing

WORK = 6_000_000
"""The most inputs² × patients in one search, which validation repeats over 200 times."""
MOST_PATIENTS = 10_000
ENOUGH_PATIENTS = 1_000
"""Patients are not sampled below this. Inputs are screened instead."""
SMALL_CLASS = 20
_LARGEST = 1e150
"""Beyond this the square of a number is infinite."""


@dataclass(frozen=True, eq=False)
class Selection:
    """What every fit in an analysis draws on."""

    classes: Classes
    numeric: tuple[Feature, ...]
    nominal: tuple[Feature, ...]
    sample: NDArray[np.intp]
    """The searched patients' positions in the cohort, with the event class first."""
    events: int
    """How many of `sample` are in the event class."""
    most_inputs: int
    guarded: bool
    ranks: bool
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def make_selection(
    cohort: Cohort, profile: str, expected: str | None, ranks: bool, seed: int
) -> Selection:
    """Check the options, and choose features and patients."""
    if profile not in ("guarded", "published"):
        raise CedaError(f"`profile` must be 'guarded' or 'published', not {profile!r}.")
    require_unadjusted(cohort, "A formula")
    require_plain_sample(cohort, "A formula")
    classes = two_classes(cohort, expected)
    barred = {expected, *cohort.study.unsearched}
    offered = [f for f in cohort.features if not f.derived and f.name not in barred]
    kinds: dict[str, list[Feature]] = {k: [] for k in ("numeric", "nominal", "constant", "unique")}
    for feature in offered:
        kinds[_kind(feature, classes.members)].append(feature)
    numeric, nominal = kinds["numeric"], kinds["nominal"]
    if not numeric:
        constant = [f.label for f in kinds["constant"] if f.values is not None]
        cause = (
            f"every numeric column is constant in these patients ({listing(constant)})"
            if constant
            else "no numeric column is in use (constant columns are left out)"
        )
        raise CedaError(f"A formula needs numbers, but {cause}. Add a column of measurements.")

    inputs = len(numeric) + bool(nominal)
    size = min(max(WORK // inputs**2, ENOUGH_PATIENTS), MOST_PATIENTS)
    ones, twos = _draw(classes, size, profile == "guarded", np.random.default_rng(seed))
    sample = np.concatenate([ones, twos])
    most = math.isqrt(WORK // len(sample))
    notes = list(_left_out(classes, kinds))
    if len(sample) < len(classes.members):
        notes.append(
            f"To keep the search short, the formulas were fitted and validated on a random "
            f"{len(sample):,} of the {len(classes.members):,} patients ({len(ones):,} and "
            f"{len(twos):,} of the two classes)."
        )
    if most < inputs:
        notes.append(
            f"Of {inputs:,} inputs, the {most} that separate best on their own were searched. "
            "They are chosen afresh in every fold and shuffle."
        )
    warnings = tuple(_warnings(classes, [] if ranks else numeric, sample))
    return Selection(
        classes=classes,
        numeric=tuple(numeric),
        nominal=tuple(nominal),
        sample=sample,
        events=len(ones),
        most_inputs=most,
        guarded=profile == "guarded",
        ranks=ranks,
        notes=tuple(notes),
        warnings=warnings,
    )


def known_numbers(feature: Feature, patients: NDArray[np.intp]) -> Floats:
    """Some patients' numbers, without the missing ones."""
    assert feature.values is not None
    values = feature.values[patients]
    return values[~np.isnan(values)]


def _kind(feature: Feature, members: NDArray[np.intp]) -> str:
    if feature.values is None:
        levels = np.count_nonzero(np.bincount(feature.codes[members]))
        # With a level for every few patients, the contributions would memorise their classes.
        unique = levels > 2 and levels > len(members) / (10 if levels > FEW else 2)
        return "constant" if levels < 2 else "unique" if unique else "nominal"
    values = known_numbers(feature, members)
    if np.abs(values).max(initial=0) > _LARGEST:
        raise infinite(feature.label)
    return "numeric" if len(values) and values.min() < values.max() else "constant"


def infinite(label: str) -> CedaError:
    """The error for a column that no arithmetic can use."""
    return CedaError(f"{label} holds an infinite value. Correct it or leave the cell blank.")


def _draw(
    classes: Classes, size: int, evenly: bool, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Up to `size` patients, by class.

    The guarded criterion ignores class sizes, so it gets as many of a rare class as it can. The
    published one depends on them, so it keeps their ratio unless that leaves a mere handful.
    """
    ones, twos = classes.members[classes.event], classes.members[~classes.event]
    if len(classes.members) <= size:
        return ones, twos
    wanted = size // 2 if evenly else round(size * len(ones) / len(classes.members))
    wanted = min(max(wanted, SMALL_CLASS), size - SMALL_CLASS)
    wanted = min(max(wanted, size - len(twos)), len(ones))
    return rng.choice(ones, wanted, replace=False), rng.choice(twos, size - wanted, replace=False)


def _left_out(classes: Classes, kinds: dict[str, list[Feature]]) -> Iterator[str]:
    for count, reason in classes.left_out:
        if count:
            yield f"Left out because {reason}: {counted(count, 'patient')}."
    for kind, reason in (("constant", "constant"), ("unique", "too like an identifier")):
        if kinds[kind]:
            yield f"Left out as {reason}: {listing(f.label for f in kinds[kind])}."
    size = len(classes.members)
    gaps = {f.label: size - len(known_numbers(f, classes.members)) for f in kinds["numeric"]}
    if total := sum(gaps.values()):
        where = listing(f"{label} ({count:,})" for label, count in gaps.items() if count)
        yield f"Filled with the training median: {counted(total, 'missing number')}, in {where}."


def _warnings(classes: Classes, numeric: list[Feature], sample: NDArray[np.intp]) -> Iterator[str]:
    if shortage := classes.shortage(SMALL_CLASS):
        yield f"{shortage}. With fewer than {SMALL_CLASS}, any formula is fragile."
    if stretched := [f.label for f in numeric if _is_stretched(known_numbers(f, sample))]:
        yield (
            f"Extreme values stretch the range of {listing(stretched, 5)}, which can weaken a "
            "formula. Using ranks avoids that."
        )


def _is_stretched(values: Floats) -> bool:
    """Whether the range is over three times that of the middle 90%. Ranks cannot help a flag."""
    if len(np.unique(values)) <= 2:
        return False
    low, high = np.percentile(values, [5, 95])
    return bool(np.ptp(values) > 3 * (high - low))


def two_classes(cohort: Cohort, expected: str | None = None) -> Classes:
    """Events against the rest or, given `expected` survival, those who fell short of it."""
    if problem := cohort.problem():
        raise CedaError(problem)
    classes = cohort.response.classes(None if expected is None else cohort.feature(expected))
    if shortage := classes.shortage(2):
        raise CedaError(
            f"A formula needs two classes of at least 2 patients, but {shortage}. "
            "Choose more patients or another response."
        )
    return classes

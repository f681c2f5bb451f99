"""Who is like this patient, and what became of them? It describes the data; it is no diagnosis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.codes import code_ids
from ceda_core.analysis.landscape.clustering import Landscape, landscape
from ceda_core.analysis.landscape.prediction import Predictor, part_of, predictor
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.records import Records
from ceda_core.cohort.split import select
from ceda_core.cohort.terms import numbers
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.stats.inference.risk import Risks
from ceda_core.text import counted, listing, number_text

LISTED = 10
"""How many neighbours are listed."""
_MOST_MODELS = 32


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Result):
    """One patient's place in a landscape."""

    shown = ("conditions", "direction", "expected", "n", "risk")

    name: str
    levels: dict[str, str]
    """By feature, as far as they are known."""
    table: pd.DataFrame
    """The landscape's groups that they are in."""
    undecided: int
    """Groups that they may be in, depending on values that were not given."""
    outcome: str | None
    """None for a new patient."""
    position: int
    """From the top of the landscape; a new patient's is that of their nearest neighbour."""
    cluster: str
    neighbours: pd.DataFrame
    """A `roster` of the nearest, with `distance`: the groups that only one of the two is in."""
    risk: Risks | None
    """From a model of what is known of them, which never saw their outcome. Its `n` and `events`
    are those of `similar`. None if the others all have one outcome, or were chosen by it."""
    similar: Risks | None
    """As observed among the other patients to whom the model gives the nearest risks."""

    def _heading(self) -> str:
        return f"{self.name}, in cluster {self.cluster} and {counted(len(self.table), 'group')}"


@dataclass(frozen=True, eq=False, repr=False)
class Finder(Result):
    """Looks patients up quickly, once the groups are known."""

    cohort: Cohort
    landscape: Landscape
    cross_fit: bool = True
    seed: int = 0
    fitted: Callable[..., Predictor | None] | None = None
    """Gives `predictor(cohort, **options)`, for a caller who keeps the models."""
    _models: dict[object, Predictor | None] = field(default_factory=dict, init=False)

    def find(self, id: object) -> Profile:
        """The patient with this ID or, in a table without IDs, in this row counted from 1."""
        place = locate(self.cohort, id)
        return self._profile([f.take(np.array([place])) for f in self.cohort.features], place)

    def new(self, values: Mapping[str, object]) -> Profile:
        """A patient with these numbers or levels, by feature. One left out, or None, is unknown."""
        given = (_one(self.cohort.feature(name), value) for name, value in values.items())
        if not (patient := [each for each in given if each]):
            raise CedaError("These values decide none of the groups. Fill in more of them.")
        return self._profile(patient, None)

    def _profile(self, patient: list[Feature], place: int | None) -> Profile:
        cohort, land = self.cohort, self.landscape
        levels = {f.name: f.levels[f.codes[0]] for f in patient}
        pattern, decided = _pattern(land.table, patient)
        distance = np.bitwise_count((land.patterns ^ pattern) & decided)
        near = _nearest(np.arange(cohort.n), distance, place, LISTED)
        unlike = np.sum([_unlike(cohort.feature(f.name).take(near), f) for f in patient], axis=0)
        near = near[np.lexsort((unlike, distance[near]))[:LISTED]]
        anchor = near[:1] if place is None else np.array([place])
        own = land.roster(anchor).iloc[0]
        risk, similar = self._risk(patient, place)
        return Profile(
            name="New patient" if place is None else cohort.patient_names(anchor)[0],
            levels=levels,
            table=land.table[members.unpacked(np.array([pattern]), len(land.table))[0] == 1],
            undecided=len(land.table) - int(decided).bit_count(),
            outcome=None if place is None else own["outcome"],
            position=int(land.positions[anchor[0]]),
            cluster=own["cluster"],
            neighbours=land.roster(near).assign(distance=distance[near].astype(int)),
            risk=risk,
            similar=similar,
        )

    def _risk(self, patient: list[Feature], place: int | None) -> tuple[Risks | None, Risks | None]:
        cohort, own = self.cohort, {f.name: f for f in patient}
        if not cohort.response.measure.is_absolute:
            return None, None
        known = [f for f in cohort.features if f.name in own]
        options: dict[str, Any] = {
            "known": tuple(f.name for f in known),
            "binned": tuple(
                f.name for f in known if f.values is not None and own[f.name].values is None
            ),
        }
        if place is not None and self.cross_fit:
            options |= {"part": int(part_of(cohort, self.seed)[place]), "seed": self.seed}
        elif place is not None:
            options["patient"] = place
        if (model := (self.fitted or self._model)(**options)) is None:
            return None, None
        risk, low, high = model.risk(patient)
        alike = np.zeros(cohort.n, bool)
        alike[model.alike(risk[0], int(np.clip(cohort.n // 100, 25, 100)))] = True
        similar = cohort.response.risk_of(alike)
        return Risks(similar.n, similar.events, risk, low, high, np.zeros(1, bool)), similar

    def _model(self, **options: Any) -> Predictor | None:
        if (key := tuple(options.items())) not in self._models:
            if len(self._models) >= _MOST_MODELS:
                del self._models[next(iter(self._models))]
            self._models[key] = work.reuse(predictor, self.cohort, **options)
        return self._models[key]

    def _heading(self) -> str:
        return f"Finder among {counted(self.cohort.n, 'patient')}: use .find(id) or .new(values)"

    def _preview(self) -> pd.DataFrame:
        return pd.DataFrame()


@with_search_keywords
def patient_finder(
    cohort: Cohort,
    order: int | None = None,
    *,
    cross_fit: bool = True,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Finder:
    """Find the groups once, for any number of look-ups.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        order: Use only the groups with this many conditions. None takes them all.
        cross_fit: Whether a patient's model leaves out their whole tenth of the cohort, so that ten
            models serve everyone. Otherwise each look-up fits one without that patient alone.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        A finder, whose `find` takes an ID and whose `new` takes a new patient's values.

    Example:
        >>> from ceda_core.examples import adults
        >>> patient_finder(adults(), max_order=1).new({"Age": 70}).levels
        {'Age': '65 or more'}
    """
    land = work.reuse(landscape, cohort, order=order, search=search)
    return Finder(cohort, land, cross_fit, search.seed)


def locate(cohort: Cohort, id: object) -> int:
    """A patient's place in the cohort. "Row 12" names the 12th row of any table."""
    text = str(id).strip()
    found = np.arange(0) if cohort.ids is None else _matching(cohort.ids, text)
    number = text.lower().removeprefix("row").strip()
    by_row = cohort.ids is None or number != text.lower()
    row = int(number) - 1 if by_row and number.isdecimal() and len(number) < 12 else -1
    if not len(found):
        found = np.flatnonzero(cohort.rows == row)
    if len(found) == 1:
        return int(found[0])
    if len(found):
        raise CedaError(f"Several patients match {text!r}. Type the ID exactly as in the file.")
    if cohort.records and _in_table(cohort.records, text, row):
        reasons = [each.reason for each in cohort.records.exclusions]
        reasons += [f"they are not among “{cohort.title}”"] * bool(cohort.conditions)
        raise CedaError(
            f"{text[:60]} is in the table, but was left out of this analysis. Patients are left "
            f"out where {listing(reasons, last=' or ')}."
        )
    where = f"with {cohort.title}" if cohort.conditions else "here"
    hint = (
        "Check the ID." if cohort.ids is not None else "This table has no IDs: give a row number."
    )
    raise CedaError(f"No patient {where} has the ID {text[:60]!r}. {hint}")


def _matching(ids: NDArray, text: str) -> NDArray[np.intp]:
    """The exact matches or, without any, those that differ by case and leading zeros."""
    found = np.flatnonzero((ids == text) & bool(text))
    if len(found) or not text.strip("0"):
        return found
    loose = pd.Series(ids, dtype=str).str.lower().str.lstrip("0")
    return np.flatnonzero(loose == text.lower().lstrip("0"))


def _in_table(records: Records, text: str, row: int) -> bool:
    if 0 <= row < len(next(iter(records.columns.values())).index):
        return True
    ids = records.identifier.values if records.identifier else ()
    texts = [number_text(each) if isinstance(each, float) else each for each in ids]
    return bool(len(_matching(np.array(texts, object), text)))


def levels_of(cohort: Cohort, place: int) -> dict[str, str]:
    """One patient's level of each feature."""
    return {f.name: f.levels[f.codes[place]] for f in cohort.features}


def _one(feature: Feature, value: Any) -> Feature | None:
    """The feature with just this value, or None if it is unknown.

    NaN is a blank cell, which says something only where the cohort has such cells too.
    """
    if value is None or (pd.isna(value) and MISSING not in feature.levels):
        return None
    level = MISSING if pd.isna(value) else _level(feature, value)
    exact = isinstance(value, int | float | np.number) and level != MISSING
    values = None
    if feature.values is not None and (exact or level == MISSING):
        values = np.array([value if exact else np.nan], float)
    return replace(feature, codes=np.array([feature.levels.index(level)], np.uint8), values=values)


def _unlike(others: Feature, own: Feature) -> NDArray[np.float64]:
    """1 for another level, and less than 1 more for how far a binned number lies."""
    unlike = (others.codes != own.codes[0]).astype(float)
    if own.cuts and own.values is not None:
        gaps = np.nan_to_num(np.abs(numbers(others) - numbers(own)[0]), posinf=0)
        unlike += gaps / (gaps + gaps.mean() + 1e-12)
    return unlike


def levels_from(cohort: Cohort, values: Mapping[str, object]) -> dict[str, str]:
    """A new patient's level of each feature that is known."""
    given = (_one(cohort.feature(name), value) for name, value in values.items())
    return {f.name: f.levels[f.codes[0]] for f in given if f}


def _level(feature: Feature, value: object) -> str:
    if (
        feature.rule
        and feature.rule.kind == "number"
        and isinstance(value, int | float | np.number)
    ):
        if (code := feature.rule.of_numbers(np.array([value], float))[0]) >= 0:
            return feature.levels[code]
    elif str(value) in feature.levels:
        return str(value)
    raise CedaError(
        f"{feature.label} cannot be {value!r}. Its levels are: {', '.join(feature.levels)}."
    )


def _pattern(groups: pd.DataFrame, patient: Sequence[Feature]) -> tuple[np.uint64, np.uint64]:
    """The groups that a patient is in, and the groups that what is known decides either way."""
    own = {feature.name: feature for feature in patient}

    def decides(feature: Feature, level: str) -> bool:
        """A bin that was given by its name may lie on both sides of a threshold."""
        return feature.values is not None or feature.coverage(level)[feature.codes[0]] != 0.5

    inside = decided = 0
    for bit, (features, wanted) in enumerate(members.definitions(groups)):
        known = ((own[f], level) for f, level in zip(features, wanted, strict=True) if f in own)
        met = [feature.meets(level)[0] for feature, level in known if decides(feature, level)]
        if not all(met) or len(met) == len(features):
            decided |= 1 << bit
            inside |= all(met) << bit
    return np.uint64(inside), np.uint64(decided)


def _nearest(
    patients: NDArray[np.intp], distance: NDArray[np.uint8], own: int | None, wanted: int
) -> NDArray[np.intp]:
    """At least `wanted` others. Ties are all taken, so the order of the file does not matter."""
    others = patients != (-1 if own is None else own)
    reach = np.searchsorted(np.cumsum(np.bincount(distance[others])), wanted)
    return patients[others & (distance <= reach)]


def patient_codes(
    cohort: Cohort,
    levels: Mapping[str, str],
    perspectives: Sequence[Sequence[str]] = ((),),
    max_order: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The code-IDs that a patient meets, in their own sub-collection of each perspective.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        levels: The patient's level of each feature, as far as it is known.
        perspectives: The features of each perspective. An empty one is the whole cohort.
        max_order: The most features in a set, from 1 to 3. None takes the highest order that is
            quick.
        seed: Fixes the random draws.

    Returns:
        Rows of `subcollection`, `code` and `meaning`. Without a code, `meaning` says why.

    Example:
        >>> from ceda_core.examples import adults
        >>> patient_codes(adults(), {"Age": "65 or more"})["code"].tolist()
        ['']
    """
    rows = []
    for names in perspectives:
        if not set(names) <= set(levels) & set(cohort.names):
            continue
        part = select(cohort, names, [levels[name] for name in names]) if names else cohort
        try:
            codes = work.reuse(code_ids, part, max_order=max_order, seed=seed).table
        except CedaError as error:
            rows.append((part.title, "", str(error)))
            continue
        meets = [tuple(map(levels.get, f)) == wanted for f, wanted in members.definitions(codes)]
        own = codes[np.array(meets, bool)]
        said = [
            f"{' + '.join(c)}: nearly all are {y}"
            for c, y in zip(own["conditions"], own["outcome"], strict=True)
        ]
        rows += [(part.title, *pair) for pair in zip(own["code"], said, strict=True)] or [
            (part.title, "", "None of their categories nearly fixes the outcome.")
        ]
    return pd.DataFrame(rows, columns=["subcollection", "code", "meaning"])

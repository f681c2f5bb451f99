"""The cohort: patients with categorical features and a response, ready for analysis."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.response import Response
from ceda_core.errors import CedaError

if TYPE_CHECKING:
    from ceda_core.cohort.records import Records

MISSING = "Missing"
MAX_LEVELS = 100
"""Most levels in a feature. It keeps a three-feature table within a million cells."""
CHOSEN_BY_RESPONSE = (
    "These patients were chosen by a feature derived from their own response, so tests on them "
    "would mislead. For p-values and groups, choose a perspective without a derived feature."
)


@dataclass(frozen=True, eq=False)
class Feature:
    """One categorical variable."""

    name: str
    """The column's name in the file, which recipes and the API use."""
    label: str
    """The name that people read."""
    levels: tuple[str, ...]
    """Distinct names, in their natural order, with `MISSING` last if there is one."""
    codes: NDArray[np.uint8]
    """Each patient's position in `levels`."""
    values: NDArray[np.float64] | None = None
    """The numbers behind the levels, NaN where missing; None for a column of categories."""
    cuts: tuple[float, ...] | None = None
    """The lower edge of every bin but the first, if the numbers were binned."""
    derived: bool = False
    """Made from the response, so never a fresh finding and never given a p-value."""

    def take(self, rows: NDArray[np.integer]) -> Self:
        """The feature for some of the patients, with the same levels."""
        values = None if self.values is None else self.values[rows]
        return replace(self, codes=self.codes[rows], values=values)

    def describe(self, level: str) -> str:
        """One condition in words: "BMI: 30 or more"."""
        return f"{self.label}: {level}"


@dataclass(frozen=True, eq=False)
class Cohort:
    """A set of patients, or one sub-collection of them."""

    features: tuple[Feature, ...]
    response: Response
    rows: NDArray[np.int64]
    """Each patient's position in the table, from 0."""
    ids: NDArray | None = None
    """Each patient's identifier as text, if the table has one."""
    conditions: tuple[str, ...] = ()
    """What makes this a sub-collection, in words; empty for the whole cohort."""
    repeats: str | None = None
    """Why reliability cannot be computed: a patient has several rows, or `CHOSEN_BY_RESPONSE`."""
    records: "Records | None" = field(default=None, repr=False)
    """The table's own values, by which `rows` are recognised in another table."""

    @property
    def rows_are_patients(self) -> bool:
        """Whether each row is a different patient."""
        return self.repeats in (None, CHOSEN_BY_RESPONSE)

    @property
    def n(self) -> int:
        """The number of patients."""
        return len(self.rows)

    @property
    def names(self) -> tuple[str, ...]:
        """The features' names."""
        return tuple(feature.name for feature in self.features)

    @property
    def title(self) -> str:
        """Who these patients are."""
        return "; ".join(self.conditions) or "All patients"

    def feature(self, name: str) -> Feature:
        """The feature called `name`."""
        for feature in self.features:
            if feature.name == name:
                return feature
        shown = ", ".join(self.names[:12]) + (", …" if len(self.features) > 12 else "")
        raise CedaError(f"{name!r} is not a feature of this cohort. Its features are: {shown}.")

    def members(self, features: Sequence[str], levels: Sequence[str]) -> NDArray[np.bool_]:
        """Which patients have the given level of every given feature."""
        inside = np.ones(self.n, bool)
        for name, level in zip(features, levels, strict=True):
            feature = self.feature(name)
            if level not in feature.levels:
                raise CedaError(
                    f"{feature.label} has no level {level!r}. "
                    f"Its levels are: {', '.join(feature.levels)}."
                )
            inside &= feature.codes == feature.levels.index(level)
        return inside

    def describe(self, features: Sequence[str], levels: Sequence[str]) -> tuple[str, ...]:
        """Each of a group's conditions in words."""
        pairs = zip(features, levels, strict=True)
        return tuple(self.feature(name).describe(level) for name, level in pairs)

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Some of the patients, by position, with the same features and bins."""
        return replace(
            self,
            features=tuple(feature.take(rows) for feature in self.features),
            response=self.response.take(rows),
            rows=self.rows[rows],
            ids=None if self.ids is None else self.ids[rows],
        )

    def without(self, names: Iterable[str]) -> Self:
        """The same patients without some features."""
        dropped = set(names)
        return replace(self, features=tuple(f for f in self.features if f.name not in dropped))

    def problem(self) -> str | None:
        """Why this cohort cannot be analysed, or None if it can."""
        if self.n == 0:
            return f"There are no patients with {self.title}. Choose another sub-collection."
        return self.response.problem()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a result depends on."""
        parts: list[object] = [self.rows, self.conditions, self.repeats, *self.response.content()]
        parts.append(None if self.ids is None else "\0".join(self.ids))
        for f in self.features:
            parts += [(f.name, f.label, f.levels, f.cuts, f.derived), f.codes, f.values]
        digest = hashlib.sha256()
        for part in parts:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return digest.hexdigest()

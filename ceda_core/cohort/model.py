"""The cohort: patients with categorical features and a response, ready for analysis."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.cohort.adjustment import require_usable, too_few_to_adjust
from ceda_core.cohort.study import Study
from ceda_core.columns.feature import Feature
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.responses.base import Response
from ceda_core.text import counted

if TYPE_CHECKING:
    from ceda_core.cohort.records import Records


@dataclass(frozen=True, eq=False, repr=False)
class Cohort(Result):
    """A set of patients, or one sub-collection of them."""

    features: tuple[Feature, ...]
    response: Response
    rows: NDArray[np.int64]
    """Each patient's position in the table, from 0."""
    ids: NDArray | None = None
    """Each patient's identifier as text, if the table has one."""
    conditions: tuple[str, ...] = ()
    """What makes this a sub-collection, in words; empty for the whole cohort."""
    study: Study = field(default_factory=Study)
    records: "Records | None" = field(default=None, repr=False)
    """The table's own values, by which `rows` are recognised in another table."""
    notes: tuple[str, ...] = ()
    """What `prepare` took as evident or left open, each with the argument that changes it."""

    @property
    def n(self) -> int:
        """The number of patients."""
        return len(self.rows)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features' names."""
        return tuple(feature.name for feature in self.features)

    @property
    def labels(self) -> dict[str, str]:
        """Each feature's label, by its name."""
        return {feature.name: feature.label for feature in self.features}

    @cached_property
    def _by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in reversed(self.features)}

    @property
    def title(self) -> str:
        """Who these patients are."""
        return "; ".join(self.conditions) or "All patients"

    def feature(self, name: str) -> Feature:
        """The feature called `name`."""
        if name in self._by_name:
            return self._by_name[name]
        shown = ", ".join(self.names[:12]) + (", …" if len(self.features) > 12 else "")
        raise CedaError(f"{name!r} is not a feature of this cohort. Its features are: {shown}.")

    def members(self, features: Sequence[str], levels: Sequence[str]) -> NDArray[np.bool_]:
        """Which patients have the given level, or are in the given range, of every feature."""
        inside = np.ones(self.n, bool)
        for name, level in zip(features, levels, strict=True):
            inside &= self.feature(name).meets(level)
        return inside

    def describe(self, features: Sequence[str], levels: Sequence[str]) -> tuple[str, ...]:
        """Each of a group's conditions in words."""
        pairs = zip(features, levels, strict=True)
        return tuple(self.feature(name).describe(level) for name, level in pairs)

    def patient_names(self, patients: NDArray[np.integer]) -> list[str]:
        """Some patients' IDs or, where there is none, their rows in the table counted from 1."""
        ids = [""] * len(patients) if self.ids is None else self.ids[patients]
        return [
            name or f"Row {row + 1}" for name, row in zip(ids, self.rows[patients], strict=True)
        ]

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Some of the patients, by position, with the same features and bins."""
        return replace(
            self,
            features=tuple(feature.take(rows) for feature in self.features),
            response=self.response.take(rows),
            rows=self.rows[rows],
            study=self.study.take(rows),
            ids=None if self.ids is None else self.ids[rows],
        )

    def without(self, names: Iterable[str]) -> Self:
        """The same patients without some features."""
        dropped = set(names)
        return replace(self, features=tuple(f for f in self.features if f.name not in dropped))

    def adjusted_for(self, names: Iterable[str]) -> Self:
        """The same patients, with some of the features among the covariates too."""
        held = {each.name: each for each in (*self.study.covariates, *map(self.feature, names))}
        study = replace(self.study, covariates=tuple(held.values()))
        require_usable(study, self.response)
        return replace(self, study=study)

    def levels_only(self) -> Self:
        """The cohort without its raw numbers, which are most of its size, for a result to keep."""
        features = tuple(replace(feature, values=None) for feature in self.features)
        return replace(self, features=features, records=None)

    def problem(self) -> str | None:
        """Why this cohort cannot be analysed, or None if it can."""
        if self.n == 0:
            return f"There are no patients with {self.title}. Choose another sub-collection."
        return self.response.problem() or too_few_to_adjust(self.study, self.response)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a result depends on."""
        parts: list[object] = [self.rows, self.conditions, *self.response.content()]
        parts += [self.study.untestable, self.study.notes, len(self.study.covariates)]
        parts += self.study.arms.content() if self.study.arms else ()
        parts += self.study.sampling.content() if self.study.sampling else ()
        parts += [(own.names, own.are_sites), own.codes] if (own := self.study.clusters) else ()
        parts.append(None if self.ids is None else "\0".join(self.ids))
        for f in (*self.features, *self.study.covariates):
            parts.append((f.name, f.label, f.levels, f.cuts, f.derived, f.rule, f.ordering))
            parts += [f.codes, f.values]
        digest = hashlib.sha256()
        for part in parts:
            is_array = isinstance(part, np.ndarray)
            digest.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
        return digest.hexdigest()

    def _remarks(self) -> tuple[str, ...]:
        return (*self.notes, *self.study.sentences)

    def _heading(self) -> str:
        size = f"{counted(self.n, self.study.unit)}, {counted(len(self.features), 'feature')}"
        return f"Cohort ({self.title}): {size}, response {self.response.label}"

    def _preview(self) -> pd.DataFrame:
        levels = [", ".join(feature.levels) for feature in self.features]
        return pd.DataFrame({"feature": self.names, "levels": levels})

"""A cohort's rows, groups and tables, as far as a ledger admits them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.factors.tables import Contingency, categorise, contingency
from ceda_core.analysis.groups.memberships import definitions
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.report.disclosure.ledger import Ledger, Mask, narrowed, small
from ceda_core.stats.counting.bitsets import Words, packed

Detail = Literal["size", "risk", "outcomes"]
"""What is told of some patients: their number, also their events, or also every outcome."""
MOST_GROUPS = 1000
"""How many groups of one table can have exact figures. Each takes longer to admit than the last."""
MOST_NAMED = 3
_MANY_PATIENTS, _MOST_KEYS = 40_000, 8


@dataclass(frozen=True, eq=False)
class Release:
    """Admits counts of one cohort to a ledger, which its sub-collections share."""

    cohort: Cohort
    ledger: Ledger
    _places: NDArray[np.intp]
    """For each row of the table, the patient's place in the ledger."""
    _chosen_by: tuple[str, ...] = ()
    leading: dict[str, pd.DataFrame] = field(default_factory=dict)
    """The leading groups that were told, by cohort, so that text and figure name the same."""

    @classmethod
    def of(cls, cohort: Cohort, limit: int = 0, common: Sequence[str] = ()) -> Self:
        """Start a file in which nothing has been told. A limit of 0 admits everything.

        `common` are the features that many counts will name, which affects only the speed.
        """
        places, order = np.zeros(cohort.rows.max(initial=0) + 1, np.intp), cohort.rows
        keys = [*cohort.response.halves[:1], *(cohort.feature(name).codes for name in common)]
        if limit and keys:
            # Most sets then lie in a few stretches, and only those have to be compared.
            order = order[np.lexsort(keys[_MOST_KEYS::-1])]
        places[order] = np.arange(cohort.n)
        return cls(cohort, Ledger(cohort.n, limit), places)

    def within(self, part: Cohort) -> Self:
        """The same file, about some of these patients."""
        kept = set(part.names)
        lost = tuple(name for name in self.cohort.names if name not in kept)
        return replace(self, cohort=part, _chosen_by=self._chosen_by + lost)

    @property
    def limit(self) -> int:
        """The largest count that is hidden."""
        return self.ledger.limit

    @property
    def most_groups(self) -> int:
        """`MOST_GROUPS`, or fewer among so many patients that they would take seconds."""
        return MOST_GROUPS if self.ledger.n <= _MANY_PATIENTS else MOST_GROUPS // 4

    @cached_property
    def _sources(self) -> NDArray[np.intp]:
        """For each place in the ledger, the cohort's patient, or one past the last."""
        sources = np.full(self.ledger.n, self.cohort.n)
        sources[self._places[self.cohort.rows]] = np.arange(self.cohort.n)
        return sources

    def placed(self, values: NDArray, outside: int = 0) -> NDArray:
        """A value for each of the cohort's patients, in the ledger's order."""
        return np.append(values, values.dtype.type(outside)).take(self._sources)

    @cached_property
    def _splits(self) -> dict[str, list[Mask]]:
        response, everyone = self.cohort.response, np.ones(self.cohort.n, bool)
        risk, seen = list(response.halves) or [everyone], response.observed.codes
        each = (seen == at for at in range(len(response.categories)))
        finer = [own for own in each if not any(np.array_equal(own, side) for side in risk)]
        return {"size": [everyone], "risk": risk, "outcomes": [*risk, *finer]}

    @cached_property
    def _sides(self) -> dict[str, Words]:
        splits = self._splits.items()
        return {name: np.array([packed(self.placed(each)) for each in own]) for name, own in splits}

    def _thin(self, category: NDArray, size: int, detail: Detail) -> Mask:
        """The rows with a small weight in some outcome, which need not be a count of patients."""
        if detail != "outcomes":
            return np.zeros(size, bool)
        weights = self.cohort.response.unweighted.tabulate(category.astype(np.intp), size)
        return np.any(small(weights, self.limit), axis=1)

    def _enter(self, placed: Iterable[Mask], detail: Detail, features: Sequence[str]) -> bool:
        return self.ledger.admit(placed, (*self._chosen_by, *features), self._sides[detail])

    def refused(self, features: Sequence[str]) -> bool:
        """Whether a count about exactly these features was refused."""
        return frozenset((*self._chosen_by, *features)) in self.ledger.guarded

    def admit(self, members: Mask, detail: Detail, features: Sequence[str] = ()) -> bool:
        """Whether this `detail` of some patients may be told. If so, it now counts as told."""
        return not self.limit or (
            not self._thin(members, 2, detail)[1]
            and self._enter([self.placed(members)], detail, features)
        )

    def admit_all(self, category: NDArray, detail: Detail, features: Sequence[str] = ()) -> bool:
        """Admit the total, and then every row or none. A patient of category −1 is in no row."""
        if not self.limit:
            return True
        size, placed = int(category.max()) + 1, self.placed(narrowed(category), -1)
        if not self.total(detail) or self._thin(category + 1, size + 1, detail)[1:].any():
            self.ledger.guarded.add(frozenset((*self._chosen_by, *features)))
            return False
        return self._enter((placed == at for at in range(size)), detail, features)

    def admit_table(self, features: Sequence[str], detail: Detail) -> bool:
        """Admit every category of some features, or none."""
        return self.admit_all(categorise(self.cohort, features)[0], detail, features)

    @cached_property
    def _everyone(self) -> tuple[Mask, bool]:
        """These patients' places, and whether they have a small weight in some outcome."""
        zeros = np.zeros(self.cohort.n, np.intp)
        return self.placed(zeros == 0), bool(self._thin(zeros, 1, "outcomes")[0])

    def total(self, detail: Detail) -> bool:
        """Admit the figures of all these patients."""
        if not self.limit:
            return True
        placed, thin = self._everyone
        return not (thin and detail == "outcomes") and self._enter([placed], detail, ())

    def hidden_rows(
        self, category: NDArray, detail: Detail, features: Sequence[str] = (), last: Sequence = ()
    ) -> Mask:
        """Admit the total, then the rows that divide it. The hidden rows' sum may then be told.

        Rows go in from the largest, or from the smallest value of `last`.
        """
        n = np.bincount(category, minlength=len(last))
        hidden = np.full(len(n), self.limit > 0)
        if self.limit and self.total(detail):
            thin, placed = self._thin(category, len(n), detail), self.placed(narrowed(category), -1)
            for at in admissible(n, self.limit, hidden, last):
                hidden[at] = thin[at] or not self._enter([placed == at], detail, features)
        return hidden

    def hidden_groups(self, groups: pd.DataFrame) -> Mask:
        """Admit the risks of overlapping groups in order, after that of all these patients."""
        hidden = np.full(len(groups), self.limit > 0)
        if self.limit and self.total("risk"):
            answers: dict[tuple, bool] = {}
            for at, group in enumerate(definitions(groups)):
                if group not in answers and len(answers) < self.most_groups:
                    answers[group] = self.admit(self.cohort.members(*group), "risk", group[0])
                hidden[at] = not answers.get(group)
        return hidden

    def merged_feature(self, features: Sequence[str], detail: Detail) -> Feature:
        """The categories of `features` as one feature, in which the refused ones are one level.

        Their sum follows from the total anyway, and says more than blanks would. A level is joined
        by its neighbour, so that the two read as one wider level. Missing has no neighbour, and
        joins the largest, which it alters least.
        """
        category, levels = categorise(self.cohort, features)
        n = np.bincount(category)
        few = np.zeros(len(n), bool)
        for each in self._splits[detail] if self.limit else ():
            few |= small(np.bincount(category, each), self.limit)
        anchors = np.flatnonzero(few & [MISSING not in each for each in levels])
        last = n
        if 0 < len(anchors) <= MOST_NAMED:
            last = -np.abs(np.arange(len(n))[:, None] - anchors).min(axis=1)
        elif len(anchors) or len(features) > 1:
            last = -n
        hidden = self.hidden_rows(category, detail, features, list(last))
        names, target = [" · ".join(each) for each in levels], np.arange(len(levels))
        if hidden.any():
            target[hidden] = host = np.where(hidden, n, -1).argmax()
            names[host] = together([names[at] for at in np.flatnonzero(hidden)])
        kept, codes = np.unique(target, return_inverse=True)
        own = list(map(self.cohort.feature, features))
        label, derived = " · ".join(f.label for f in own), any(f.derived for f in own)
        merged: NDArray = codes.astype(np.uint8 if len(kept) <= 256 else np.intp)[category]
        return Feature("merged", label, tuple(names[at] for at in kept), merged, derived=derived)

    def merged(self, features: Sequence[str], detail: Detail) -> Contingency | None:
        """A contingency table that is safe in this `detail`, or None if no two rows can be."""
        feature = self.merged_feature(features, detail)
        return self.tabulated(feature) if len(feature.levels) > 1 else None

    def tabulated(self, feature: Feature) -> Contingency:
        """The contingency table of a `merged_feature`."""
        return contingency(replace(self.cohort, features=(feature,)), [feature.name])


def admissible(n: NDArray, limit: int, hidden: Mask, last: Sequence = ()) -> Iterator[int]:
    """The rows to try, in order, while the caller clears `hidden` for those that it admits.

    The rest must leave room for any one of them to be past the limit, or eleven hidden rows that
    add up to 11 would all be known.
    """
    patients, rows = n[hidden].sum(), np.count_nonzero(n[hidden])
    for at in np.argsort(last if len(last) else -n, kind="stable").tolist():
        if not small(n[at], limit) and not 0 < patients - n[at] < limit + rows - 1:
            yield at
            if n[at] and not hidden[at]:
                patients, rows = patients - n[at], rows - 1


def together(names: Sequence[str]) -> str:
    """Many rare levels go unnamed, because a name that one patient has could point to them."""
    if len(names) <= MOST_NAMED:
        return " / ".join(names)
    return f"Other levels{', Missing among them' * (MISSING in names)}"

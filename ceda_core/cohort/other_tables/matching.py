"""The columns in which a second table has values that the first lacks."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from ceda_core.cells import as_number
from ceda_core.cohort.draft import column_names
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.records import MOST_VALUES, Records
from ceda_core.columns import vocabulary
from ceda_core.columns.rule import LevelRule
from ceda_core.columns.values import read_column
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Recipe
from ceda_core.text import number_text


@dataclass(frozen=True)
class Mismatch:
    """One column's values in both tables."""

    name: str
    label: str
    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    counts: tuple[int, ...]
    """The second table's rows with each of its values."""

    @property
    def shifted(self) -> bool:
        """Whether each has codes that the other lacks, so that a shared one may mean two things."""
        coded = all(as_number(text) is not None for text in (*self.ours, *self.theirs))
        return coded and bool({*self.ours} - {*self.theirs}) and bool({*self.ours} & {*self.theirs})

    @property
    def likely(self) -> tuple[str | None, ...]:
        """The first table's value to preselect for each of the second's, if one suggests itself."""
        if self.shifted:
            # 1/2 may be no/yes or yes/no, and a wrong guess would turn every finding round.
            return (None,) * len(self.theirs)
        return tuple(map(self._likely, self.theirs))

    def _likely(self, text: str) -> str | None:
        own = vocabulary.fold(text)
        ours = {vocabulary.fold(value): value for value in self.ours}
        if own in ours:
            return ours[own]
        sides = [side for side in (vocabulary.YES, vocabulary.NO) if own in side]
        found = [key for key in ours if any(key in side for side in sides)]
        if not found and own.isalpha():
            found = [key for key in ours if key.startswith(own) or own.startswith(key)]
        return ours[found[0]] if len(found) == 1 else None


def own_records(cohort: Cohort) -> Records:
    """What a cohort keeps of its table."""
    if cohort.records is None:
        raise CedaError("This cohort does not know its table. Use one from `prepare` or `build`.")
    return cohort.records


def texts_of(rule: LevelRule) -> list[str]:
    """The values that a feature without bins was made from, as people read them."""
    limits = {number: text for text, number in reversed(rule.limits)}
    return [v if isinstance(v, str) else limits.get(v) or number_text(v) for v in rule.values]


def mismatches(
    cohort: Cohort, second: pd.DataFrame, only: Collection[str] | None = None
) -> list[Mismatch]:
    """Among the columns of the response, the filters and the features that have few values."""
    records = own_records(cohort)
    labels = {feature.name: feature.label for feature in cohort.features}
    known = dict(records.coded)
    for feature in cohort.features:
        if feature.rule and 0 < len(feature.rule.values) <= MOST_VALUES:
            known.setdefault(feature.name, tuple(texts_of(feature.rule)))
    place, found = {name: at for at, name in enumerate(column_names(second))}, []
    for name, ours in known.items():
        if name not in place or (only is not None and name not in only):
            continue
        choice = records.recipe.column(name)
        plain = Recipe(columns={name: ColumnChoice(missing=choice.missing)})
        decimal = second.attrs.get("decimal", ".")
        column = read_column(second.iloc[:, place[name]], name, name, plain, decimal)
        if len(column.values) <= MOST_VALUES and not column.matches(ours).all():
            label, counts = labels.get(name) or choice.label or name, column.counts.tolist()
            found.append(Mismatch(name, label, ours, tuple(column.texts()), tuple(counts)))
    return found

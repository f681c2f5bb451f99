"""From a column's values to a few named levels: bins, pooling, merging and order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ceda_core.cells import as_number
from ceda_core.columns import bins
from ceda_core.columns.column import Column, Note, spellings
from ceda_core.columns.evidence.synonyms import synonyms
from ceda_core.columns.feature import MAX_LEVELS, MISSING, Feature
from ceda_core.columns.ranges import Ordering
from ceda_core.columns.rule import LevelRule, bin_of, nudged
from ceda_core.columns.values import FEW, holds_codes
from ceda_core.columns.vocabulary import fold, steps_in_order
from ceda_core.errors import CedaError
from ceda_core.recipe import ColumnChoice, Level
from ceda_core.text import counted, listing, number_text

OTHER = "Other"
RARE = 5
"""Among more than `FEW` categories, those with fewer patients than this are pooled."""
DEFAULT_BINS = 4


@dataclass(frozen=True)
class Part:
    """A value or bin, before the user's names merge it with others."""

    text: str
    """Its own text, by which recipes refer to it."""
    count: int
    level: str
    """The name of the level that it belongs to."""


@dataclass(frozen=True, eq=False)
class Levels:
    """How a column's values fall into levels."""

    column: Column
    names: tuple[str, ...]
    """Without Missing."""
    of_value: NDArray[np.intp]
    """Each distinct value's level; `len(names)` for one that the user named Missing."""
    parts: tuple[Part, ...]
    cuts: tuple[float, ...] | None
    notes: tuple[Note, ...]
    choice: ColumnChoice
    of_part: NDArray[np.intp]
    """The level of each bin, or of each value that is left after pooling."""
    pooled: bool = False
    """Whether rare categories were put together."""
    apart: tuple[float, ...] = ()
    """The numbers of the limits that no bin is true of. Their parts follow the bins."""

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """The rows in each level, then the missing rows."""
        counts = dict.fromkeys((*self.names, MISSING), 0)
        counts[MISSING] = len(self.column.index) - self.column.filled
        for part in self.parts:
            counts[part.level] += part.count
        return np.array([*counts.values()], np.intp)

    @property
    def shown(self) -> tuple[str, ...]:
        """The names, with Missing last if any row is."""
        known = sum([part.count for part in self.parts if part.level != MISSING])
        return (*self.names, MISSING) if known < len(self.column.index) else self.names

    def codes(self) -> NDArray[np.uint8]:
        """Each row's level."""
        of_value = np.empty(len(self.of_value) + 1, np.uint8)
        of_value[:-1], of_value[-1] = self.of_value, len(self.names)
        return of_value.take(self.column.index)

    def rule(self) -> LevelRule:
        """What was decided here, in a form that applies to any cells."""
        column, binned = self.column, self.cuts is not None
        blank = len(self.names) if len(self.shown) > len(self.names) else -1
        levels = (self.of_part if binned else self.of_value).tolist()
        asked = [text for note in column.notes if note.ask == "kind" for text in note.values]
        return LevelRule(
            kind=column.kind,
            cuts=self.cuts,
            values=() if binned else tuple(column.values.tolist()),
            levels=tuple([level if level < len(self.names) else blank for level in levels]),
            blank=blank,
            missing=(*(self.choice.missing or ()), *column.missing_codes),
            strays=(*column.strays, *asked) if column.numeric else (),
            limits=(
                *((text, float(x)) for x, text in column.spelled.items() if x in column.values),
                *((text, 0.0) for text in column.zeros),
            ),
            boxes=column.boxes,
            decimal=column.decimal,
            day_first=column.day_first,
            swap_dates=column.swapped,
            unit=column.unit,
            apart=self.apart,
        )

    def feature(self) -> Feature:
        """The column as a feature of a cohort."""
        return self._feature

    @cached_property
    def _feature(self) -> Feature:
        column = self.column
        values = column.numbers() if column.kind == "number" else None
        cuts = self.cuts if column.kind == "number" else None
        named = column.name, column.label, self.shown
        return Feature(*named, self.codes(), values, cuts, rule=self.rule(), ordering=self.ordering)

    @property
    def ordering(self) -> Ordering | None:
        """How the levels follow one another. Named codes and words must show that they do."""
        column, choice, steps = self.column, self.choice, len(self.names)
        coded = self.cuts is None and (column.kind == "category" or holds_codes(column.name))
        if coded and not choice.order and all(as_number(name) is not None for name in self.names):
            return None
        renamed = any(part.level != part.text for part in self.parts)
        placed = [level for level in self.of_part.tolist() if level < steps]
        rising = not self.apart and placed == sorted(placed)
        if not (column.numeric and rising and (self.cuts is not None or not renamed)):
            listed = {part.level for part in self.parts if part.text in choice.order} - {MISSING}
            steps = 0 if self.apart else max(len(listed), steps_in_order(self.names))
        elif column.kind == "number" and not (renamed or column.spelled or column.zeros):
            edges = self.cuts or [float(text) for text in self.names[1:]]
            free = bool(self.cuts) and not (choice.cuts or choice.binning or choice.bins)
            if steps > 2 or free:
                return Ordering(steps, tuple(edges), column.whole, free)
        return Ordering(steps) if steps > 2 else None

    def find(self, wanted: Level) -> int | None:
        """The level with this name or, failing that, with this value of its own."""
        keys = set(spellings(wanted))
        if self.column.kind == "number":
            keys |= {number_text(x) for key in keys if (x := as_number(key)) is not None}
        named = [name for name in self.names if fold(name) in keys]
        own = [p.level for p in self.parts if fold(p.text) in keys and p.level in self.names]
        # A number in a script is the file's code, even where a label reads like another code.
        found = named + own if isinstance(wanted, str) else own + named
        return self.names.index(found[0]) if found else None


def make_levels(column: Column, choice: ColumnChoice) -> Levels:
    """Bin or pool a column's values, then apply the user's names and order."""
    cuts = _cuts(column, choice)
    notes: tuple[Note, ...] = ()
    apart: tuple[float, ...] = ()
    same: dict[str, str] = {}
    if cuts is not None:
        part_of = bin_of(column.values, cuts)
        texts = _bin_texts(column, cuts, part_of, typed=choice.cuts is not None)
        if column.edges and (apart := _apart(column, cuts, texts)):
            part_of[np.searchsorted(column.values, apart)] = len(texts) + np.arange(len(apart))
            texts += map(column.text, apart)
    elif column.numeric or len(column.values) <= FEW:
        part_of, texts = np.arange(len(column.values)), column.texts()
        same = {} if column.numeric else synonyms(texts, column.counts.tolist())
    else:
        part_of, texts, notes = _pooled(column, choice)
    pooled = bool(notes)
    if same := {text: other for text, other in same.items() if text not in choice.level_labels}:
        merged = listing(f"{text} as {other}" for text, other in same.items())
        notes = (Note(f"Spellings of one answer are one level: {merged}.", column.name),)

    # A value that is spelled "Missing" must not be mistaken for the blanks.
    default = {MISSING: f"{MISSING} (as recorded)"} | choice.level_labels
    labels = [same.get(text, text) for text in texts]
    labels = [default[text].strip() or text if text in default else text for text in labels]
    order = list(range(len(texts)))
    if choice.order or apart:
        rank = {text: at for at, text in enumerate(choice.order)}
        lowest = {column.text(number) for number in apart if number not in column.above}
        order.sort(key=lambda at: (rank.get(texts[at], len(rank)), texts[at] not in lowest))
    names = tuple(dict.fromkeys([labels[at] for at in order if labels[at] != MISSING]))
    if len(names) >= MAX_LEVELS:
        raise CedaError(
            f"{column.label} would have {len(names):,} levels; the most is {MAX_LEVELS - 1}. "
            "Give it fewer cut points, or merge levels."
        )
    position = {name: at for at, name in enumerate((*names, MISSING))}
    counts = np.bincount(part_of, column.counts, len(texts)).tolist()
    parts = tuple([Part(texts[at], int(counts[at]), labels[at]) for at in order])
    of_part = np.array([position[label] for label in labels], np.intp)
    return Levels(
        column, names, of_part.take(part_of), parts, cuts, notes, choice, of_part, pooled, apart
    )


def _apart(column: Column, cuts: tuple[float, ...], texts: list[str]) -> tuple[float, ...]:
    """The limits with a cut point beyond them, as 90 is beyond ">60", and no bin to themselves."""
    return tuple(
        float(number)
        for number, edge in sorted(column.edges.items())
        if bin_of(np.array(edge), cuts) != (len(cuts) if number in column.above else 0)
        and number in column.values
        and column.text(number) not in texts
    )


def _cuts(column: Column, choice: ColumnChoice) -> tuple[float, ...] | None:
    if not column.numeric:
        return None
    if choice.cuts is not None:
        return tuple(sorted(set(choice.cuts)))
    asked = choice.binning is not None or choice.bins is not None
    if len(column.values) <= (1 if asked else FEW):
        return None
    method = bins.METHODS[choice.binning or "quantiles"]
    return method(nudged(column.values), column.counts, choice.bins or DEFAULT_BINS)


def _bin_texts(
    column: Column, cuts: tuple[float, ...], part_of: NDArray, *, typed: bool
) -> list[str]:
    texts = bins.bin_names(
        cuts, column.text if column.kind == "date" else number_text, column.whole
    )
    if column.kind == "date":
        return [text.replace("under", "before").replace("or more", "or later") for text in texts]
    if column.whole and cuts[:1] == (1,) and column.values.min(initial=0) == 0:
        texts[0] = "0"
    if not typed:
        # The bin of a heavy value is named by that value.
        for part, size in enumerate(np.bincount(part_of).tolist()):
            if size == 1:
                texts[part] = column.text(column.values[np.searchsorted(part_of, part)])
    return texts


def _pooled(column: Column, choice: ColumnChoice) -> tuple[NDArray, list[str], tuple[Note, ...]]:
    counts = column.counts
    kept = counts >= RARE
    kept[np.argsort(-counts, kind="stable")[MAX_LEVELS - 2 :]] = False
    if choice.level_labels:
        kept |= np.array([text in choice.level_labels for text in column.values], bool)
    texts = list(column.values[kept])
    if (~kept).sum() < 2 and len(kept) < MAX_LEVELS:
        return np.arange(len(kept)), column.texts(), ()
    other = OTHER
    while other.casefold() in map(fold, texts):
        other += " (rare)"
    pooled = [text[:40] for text in column.values[~kept][:50]]
    more = f" and {(~kept).sum() - 50:,} more" if (~kept).sum() > 50 else ""
    note = (
        f"{counted((~kept).sum(), 'rare level')} ({counted(counts[~kept].sum(), 'patient')}) "
        f"are pooled as {other}: {listing(pooled, 50)}{more}."
    )
    part_of = np.where(kept, np.cumsum(kept) - 1, len(texts))
    return part_of, [*texts, other], (Note(note, column.name),)

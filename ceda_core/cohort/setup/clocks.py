"""Find the columns that say how long each patient was followed for an outcome.

A follow-up time has a shape of its own: events come from the very start, and sooner than the
others' follow-up ends, which it does at the study's close and not in a long tail. Names say which
of several statuses a time belongs to, and whether the shape may be trusted without asking.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column, Floats
from ceda_core.columns.values import FEW
from ceda_core.responses.reading import as_times

Marks = NDArray[np.bool_]

CLEAR = 3.0
"""A difference of this many standard errors is taken for real."""
_GAP = 0.2
"""By how many standard deviations of rank the events must lead, in a column of any name."""
_NEAR, _MOST_DATES, _MOST_ROWS = 100, 6, 20_000
_TIME = names.Pattern(
    "zeit|tage|monate|tiempo|tempo|temps|tijd|d[ií]as|meses|jours|mois|giorni|mesi|dagen|maanden",
    r"(.* )?(\w*beobachtung\w*|überlebens\w+|seguimiento|seguimento|suivi|recul)( .*)?",
    r"(.* )?(follow ?up|fu|surv(ival)?)( in)? (days|weeks|months|years)|.* free .*(months|days)",
)
_SPAN = names.Pattern(
    r"(.* )?(time|days|weeks|months|years|duration|\w*dauer|\w*zeit|tage|monate|jahre|tiempo|"
    "meses|d[ií]as|dur[ée]e|jours|mois)( .*)?"
)
"""Some length of time, which may as well lie before the start."""
_FILLER = re.compile(f"{names.TIME_WORDS.pattern}|{names.STATUS_WORDS.pattern}")
_AT_ENTRY = re.compile(r"init|entry|base|start|enrol|inclu|random|diag|\bdx\b|admi|\b0\b")


@dataclass(frozen=True, eq=False)
class Clock:
    """Columns from which a follow-up time can be worked out, set against an outcome."""

    end: Column
    events: Marks
    start: Column | None = None
    last_contact: Column | None = None

    @property
    def columns(self) -> list[Column]:
        """Those that it is made from."""
        return [each for each in (self.end, self.last_contact, self.start) if each is not None]

    @cached_property
    def elapsed(self) -> Floats:
        """Each patient's time, or NaN."""
        end = self.end.numbers()
        if self.last_contact is not None:
            end = np.where(np.isnan(end) & ~self.events, self.last_contact.numbers(), end)
        return end if self.start is None else end - self.start.numbers()

    @cached_property
    def usable(self) -> Marks:
        """The patients who have a time."""
        return self.elapsed >= 0

    def times(self, *, event: bool) -> Floats:
        """The times of the patients with the event, or without."""
        return self.elapsed[self.usable & (self.events == event)]

    @cached_property
    def sooner(self) -> float:
        """By how many standard errors the events come before the others' follow-up ends."""
        return self.sooner_for(self.events)

    def sooner_for(self, marked: Marks) -> float:
        """The rank-sum statistic of any patients against the rest, positive for shorter times."""
        rows, ranks = self._ranks
        inside, n = marked[rows], len(rows)
        spread = ranks.std() * np.sqrt(inside.sum() * (n - inside.sum()) / max(n - 1, 1))
        return float((ranks.mean() - ranks[inside]).sum() / spread) if spread else 0.0

    @cached_property
    def _ranks(self) -> tuple[NDArray[np.intp], Floats]:
        rows = np.flatnonzero(self.usable)
        rows = rows[:: len(rows) // _MOST_ROWS + 1]
        return rows, np.asarray(pd.Series(self.elapsed[rows]).rank(), np.float64)

    @property
    def covers(self) -> bool:
        """Whether most patients have a time, with the event and without, and hardly any is < 0."""
        sides = (self.events, ~self.events)
        negative = (self.elapsed < 0).mean()
        return negative <= 0.02 and all(self.usable[side].mean() >= 0.6 for side in sides)

    @property
    def equal(self) -> bool:
        """Whether those without the event were all followed to about one time, past the events."""
        early, late = np.quantile(self.times(event=False), [0.03, 0.9])
        return bool(early >= 0.9 * max(late, np.quantile(self.times(event=True), 0.95)))

    @property
    def named(self) -> bool:
        """Whether a name or a label says that it is a follow-up time."""
        return self.end.kind == "number" and is_named(self.end)

    @property
    def shaped(self) -> bool:
        """Whether the values alone look like follow-up of unequal length."""
        with_event, without = self.times(event=True), self.times(event=False)
        if min(len(with_event), len(without)) < 10 or without.max() <= 1:
            return False
        first, middle = np.quantile(with_event, [0.1, 0.5])
        low, high, top = np.quantile(without, [0.1, 0.9, 0.995])
        if first > 0.33 * middle or low > 0.7 * high:
            return False
        if self.end.name in _SPAN or self.end.label in _SPAN:
            return self.sooner > CLEAR
        if top - high > 0.45 * (high - low):
            return False
        # A measure that is spread evenly over its range has both of those edges too.
        times = np.sort(self.elapsed[self.usable])
        uneven = np.abs(times / times[-1] - np.linspace(0, 1, len(times))).max()
        # Among many patients a baseline measure is clearly lower too, but by far less than a time.
        events = self.events[self._ranks[0]]
        needed = max(CLEAR + 1, _GAP * np.sqrt(len(events) * events.var()))
        return bool(uneven > 2 / np.sqrt(len(times)) + 0.02 and self.sooner > needed)


def is_named(column: Column) -> bool:
    """Whether a column is called what follow-up times are called."""
    return any(name in names.FOLLOW_UP or name in _TIME for name in {column.name, column.label})


def is_status(column: Column) -> bool:
    """Whether a column's name, label or values say how follow-up ended."""
    patterns = (names.STATUS, names.DEATH, names.RELAPSE, names.INVERTED_STATUS)
    if any(name in pattern for name in (column.name, column.label) for pattern in patterns):
        return True
    gists = set(map(vocabulary.gist, column.texts()))
    return bool(gists & (vocabulary.DEAD | {"alive", "censored", "relapse", "relapsed"}))


def shares_name(time: Column, status: Column) -> bool:
    """Whether they are named as a pair: os_months and os_status, agedem and dem."""
    for pair in {(time.name, status.name), (time.label, status.label)}:
        own, other = (_FILLER.sub("", names.spaced(name)).replace(" ", "") for name in pair)
        initial = len(own) == 1 and other[:1] == own and is_status(status)
        alike = own and (own == other or initial)
        if alike and (is_named(time) or names.TIME_WORDS.search(names.spaced(pair[0]))):
            return True
    return False


def is_age(column: Column) -> bool:
    """Whether a column is called an age."""
    called = map(names.spaced, (column.name, column.label))
    return any(name in names.AGE or name.startswith("age") for name in called)


def _adult_ages(column: Column) -> bool:
    if column.kind != "number" or len(column.values) <= FEW or column.values[-1] > 120:
        return False
    return bool(np.nanquantile(column.numbers(), 0.05) >= 15)


def may_be_age(column: Column) -> bool:
    """Whether a time is so far from zero that it may count from birth."""
    if not _adult_ages(column):
        return False
    return is_age(column) or (column.values[0] >= 15 and not names.unit_in(column.label))


def entry_ages(end: Column, columns: dict[str, Column]) -> list[Column]:
    """The columns that can be the age at which follow-up to `end` began, the likeliest first."""
    found: list[tuple[bool, float, int, Column]] = []
    for column in columns.values():
        if column.name == end.name or not _adult_ages(column):
            continue
        both = (column.index >= 0) & (end.index >= 0)
        before, after = column.numbers()[both], end.numbers()[both]
        if both.sum() < 0.6 * end.filled or (before > after).mean() > 0.02:
            continue
        alike = np.corrcoef(before, after)[0, 1] if np.ptp(before) and np.ptp(after) else 0
        if (before < after).mean() > 0.5 and (alike > 0.5 or (is_age(column) and is_age(end))):
            found.append((not is_entry(column), -alike, len(found), column))
    return [column for *_, column in sorted(found)]


def is_entry(column: Column) -> bool:
    """Whether a column's name or label places it at the start."""
    return any(_AT_ENTRY.search(names.spaced(name)) for name in (column.name, column.label))


def clocks(columns: dict[str, Column], status: Column, events: Marks) -> Iterator[Clock]:
    """Every way to work out a time that nearly all patients have."""
    return (clock for clock in _candidates(columns, status, events) if clock.covers)


def _candidates(columns: dict[str, Column], status: Column, events: Marks) -> Iterator[Clock]:
    place = list(columns).index(status.name)
    named, dates = [], []
    for at, column in enumerate(columns.values()):
        if column.name == status.name or len(column.values) < 3 or column.spelled:
            continue
        if column.kind == "date":
            dates.append((abs(at - place), at, column))
        elif is_named(column) or shares_name(column, status):
            named += [number] if (number := as_times(column)).numeric else []
        elif abs(at - place) <= _NEAR and _starts_at_zero(column):
            yield Clock(column, events)
    for end, last in _ends(named, events):
        starts = entry_ages(end, columns) if is_age(end) else []
        if starts or not (is_age(end) and _adult_ages(end)):
            yield Clock(end, events, starts[0] if starts else None, last)
    nearest = [column for *_, column in sorted(dates)[:_MOST_DATES]]
    for end, last in _ends(nearest, events):
        for start in nearest:
            if start is not end and start is not last:
                yield Clock(end, events, start, last)


def _starts_at_zero(column: Column) -> bool:
    values = column.values
    return column.kind == "number" and len(values) > 2 * FEW and 0 <= values[0] < values[-1] / 8


def _ends(columns: list[Column], events: Marks) -> Iterator[tuple[Column, Column | None]]:
    """Each column alone, and one that only the events have with one for the other patients."""
    yield from ((column, None) for column in columns)
    for end, last in permutations(columns[: 2 * FEW], 2):
        if (end.index[~events] >= 0).mean() < 0.02:
            yield end, last


def _rivals(
    clock: Clock, status: Column, columns: dict[str, Column]
) -> Iterator[tuple[Column, Marks]]:
    """The other columns with few values, each with its patients whose times are shortest."""
    for other in columns.values():
        if other.name != status.name and 1 < len(other.values) <= 4:
            marks = [other.index == at for at in range(len(other.values))]
            # A second record of the same outcome is no rival.
            if all((marked == clock.events).mean() <= 0.99 for marked in marks):
                yield other, max(marks, key=clock.sooner_for)


def belongs_to(clock: Clock, status: Column, columns: dict[str, Column]) -> bool:
    """Whether no other status has a better claim to this time."""
    if shares_name(clock.end, status):
        return True
    margin = 0 if is_status(status) else CLEAR
    return not any(
        shares_name(clock.end, other)
        or (is_status(other) and clock.sooner_for(marked) + margin > clock.sooner)
        for other, marked in _rivals(clock, status, columns)
    )


def ends_it(clock: Clock, status: Column, columns: dict[str, Column]) -> bool:
    """Whether the values say that this status ends the time, rather than any other column.

    Whatever goes with late entry shortens the times too, but the very shortest end in events.
    """
    first = clock.usable & (clock.elapsed <= np.quantile(clock.elapsed[clock.usable], 0.05))
    return clock.sooner > CLEAR and not any(
        clock.sooner_for(marked) > clock.sooner and marked[first].sum() > clock.events[first].sum()
        for _, marked in _rivals(clock, status, columns)
    )

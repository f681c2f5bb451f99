"""Put every sign together: names and labels, copies, fixing values, times and predictions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ceda_core.columns import names
from ceda_core.columns.column import Column
from ceda_core.columns.leaks import endpoints, named
from ceda_core.columns.leaks.computed import predictions
from ceda_core.columns.leaks.copies import CopyCheck
from ceda_core.columns.leaks.fixing import FixingCheck
from ceda_core.columns.leaks.signs import Endpoint, Marks, Sign, is_flag, is_time
from ceda_core.columns.values import FEW

_MOST_COMPARED = 6
"""Later times and statuses with which every other column is compared."""
_VITAL = Sign("Its values say who has died, which may be another endpoint.", "suspect")


def find_signs(
    columns: dict[str, Column],
    usable: Collection[str],
    response: Endpoint | None,
) -> dict[str, Sign]:
    """The weightiest sign of each `usable` column that seems to have come later."""
    found = {n: s for n, s in named.later_by_name(columns, response).items() if n in usable}
    if response is None:
        return found
    tested = [column for name, column in columns.items() if name in usable]

    def unsure() -> list[Column]:
        return [c for c in tested if c.name not in found or found[c.name].weight != "sure"]

    def add(signs: dict[str, Sign | None] | dict[str, Sign]) -> None:
        for name, sign in signs.items():
            old = found.get(name)
            if sign and (old is None or (old.weight != "sure" and sign.weight == "sure")):
                found[name] = sign

    copies = CopyCheck(response, columns)
    add({column.name: copies.sign(column) for column in unsure()})
    events, directed = response.events, response.events is not None
    if events is None:
        sizes = np.bincount(response.codes)
        events = response.codes != sizes.argmax()

    times = [response.time]
    if response.time is None:
        followed = [c for c in tested if found.get(c.name) == named.FOLLOW_UP and is_time(c)]
        times = [column.numbers() for column in followed[:_MOST_COMPARED]]
    for time in times:
        assert time is not None
        add(endpoints.other_endpoints(unsure(), time, events))

    fixing = FixingCheck(events, directed, response.time, tested)
    own = [columns[name] for name in response.columns if name in columns]
    words = {word for column in own if not is_time(column) for word in named.key_words(column)}
    add({c.name: _with_words(c, fixing.sign(c, named.is_akin(c, words))) for c in unsure()})
    add(predictions(unsure(), events))

    statuses = [c for c in tested if is_flag(c) and c.name in found]
    for status in [c for c in statuses if found[c.name].weight != "hint"][:_MOST_COMPARED]:
        add({c.name: endpoints.filled_with(c, status) for c in tested if c.name not in found})
    ended = [c for c in statuses if found[c.name].timed]
    for status in ended[:_MOST_COMPARED]:
        add(_marking(status, events, [c for c in tested if c.name not in found]))
    return found


def _marking(status: Column, events: Marks, columns: list[Column]) -> dict[str, Sign]:
    """The columns with a value that fixes another endpoint, as a new tumour fixes a relapse."""
    pair = np.argsort(-status.counts, kind="stable")[:2]
    rows = np.flatnonzero(np.isin(status.index, pair))
    worse = status.index[rows] == max(pair, key=lambda at: events[status.index == at].mean())
    check = FixingCheck(worse, True, None, columns)
    sign = Sign(f"One of its values fixes {status.label}, which is another endpoint.", "hint")
    few = (column for column in columns if 1 < len(column.values) <= FEW)
    return {column.name: sign for column in few if check.marks_event(column.take(rows))}


def _with_words(column: Column, sign: Sign | None) -> Sign | None:
    """A sign from the values is beyond doubt if the column also speaks of death."""
    vital = named.tells_of_death(column)
    if sign is None:
        return _VITAL if vital else None
    if sign.weight == "suspect" and (vital or named.called(column, names.MENTIONS_DEATH)):
        return replace(named.ENDPOINT, counts=sign.counts)
    return sign

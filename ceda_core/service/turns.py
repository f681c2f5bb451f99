"""Data sets take turns to start their work, so that a burst of uploads holds up no other page.

Python runs one thread at a time. Twenty that compute at once finish no sooner than two at a time
would, and leave little to the threads that answer requests.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

AT_ONCE = 2
SECONDS = 1.0
"""Work that outlasts its turn goes on beside the others, so that none waits for a long analysis."""


@dataclass(eq=False)
class _Place:
    source: str
    ends: float | None = None
    """When its turn is over, once that has begun."""


_places: list[_Place] = []
_changed = threading.Condition()


def _begins(place: _Place) -> bool:
    now = time.monotonic()
    running = {each.source: each.ends for each in _places if each.ends and each.ends > now}
    if place.source in running:
        place.ends = running[place.source]
    elif len(running) < AT_ONCE and place is next(each for each in _places if not each.ends):
        place.ends = now + SECONDS
    return place.ends is not None


@contextmanager
def turn(source: str) -> Iterator[None]:
    """Wait for a data set's turn, in which all of its work may start."""
    place = _Place(source)
    try:
        with _changed:
            _places.append(place)
            while not _begins(place):
                _changed.wait(SECONDS / 10)
            _changed.notify_all()
        yield
    finally:
        with _changed:
            _places.remove(place)
            _changed.notify_all()

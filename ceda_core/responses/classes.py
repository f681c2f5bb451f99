"""A response as two classes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.text import counted


@dataclass(frozen=True, eq=False)
class Classes:
    """The patients whose class is known."""

    names: tuple[str, str]
    """The event class, then the other."""
    members: NDArray[np.intp]
    """Their positions in the cohort."""
    event: NDArray[np.bool_]
    """For each member, whether they are in the event class."""
    adverse: bool = True
    """False if nobody has said which class is the bad one. The smaller then comes first."""
    left_out: tuple[tuple[int, str], ...] = ()
    """How many patients have no class, for each reason."""

    @property
    def sizes(self) -> tuple[int, int]:
        """The patients in each class."""
        return int(self.event.sum()), int((~self.event).sum())

    def shortage(self, least: int) -> str | None:
        """Which class has fewer than `least` patients, in words, if one has."""
        size, name = min(zip(self.sizes, self.names, strict=True))
        return f"“{name}” has {counted(size, 'patient')}" if size < least else None

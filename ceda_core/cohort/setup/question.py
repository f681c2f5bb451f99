"""A question of the set-up, with its answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from ceda_core.recipe import Recipe

Need = Literal["ask", "evident", "prompt", "offer"]
"""What happens while a question is open.

- "ask": a wrong guess would change a finding. The dashboard shows none, and `prepare` and the
  commands raise an error.
- "evident": the values settle it. The likely answer is put into the recipe when a response is
  chosen, and the user is told.
- "prompt": what is shown is true whatever the answer, but the dashboard asks at once.
- "offer": nothing waits and nothing is changed. The user is told that there is a choice.
"""


@dataclass(frozen=True)
class Answer:
    """One way to answer a question."""

    label: str
    changes: Mapping[str, Any] = field(default_factory=dict)
    """Fields of the recipe, as in `{"columns": {"bleed": {"use": False}}}`.

    A dict is merged into what the recipe has there. Any other value replaces it.
    """
    counts: str = ""
    """What follows from it, in numbers: "20 events among 80 patients"."""

    def applied(self, recipe: Recipe) -> Recipe:
        """The recipe with this answer in it."""
        return Recipe.model_validate(_merged(recipe, self.changes))


@dataclass(frozen=True)
class Question:
    """Something that a table leaves open, or that the user has settled and may change."""

    key: str
    """The same after it is answered. A later source's question replaces one with its key."""
    text: str
    answers: tuple[Answer, ...] = ()
    need: Need = "ask"
    likely: int | None = 0
    """The position of the answer to preselect; None where any guess would be a coin's toss."""
    chosen: int | None = None
    """The position of the answer that the recipe holds."""
    settled: bool = False
    """Whether the recipe holds an answer that is not among `answers`, as one from a panel."""
    reason: str = ""
    """The signs in the table, in whole sentences."""
    argument: str = ""
    """A sentence on how Python and the commands answer: "Give `start` (--start)." """
    taken: str = ""
    """For an evident answer or an offer: what is done until the user says otherwise."""
    sign: str = ""
    """For one that does not block: a sentence that stands above every page while it is open."""
    panel: str | None = None
    """The name of the dashboard's own controls for it, which stand below the answers."""

    @property
    def open(self) -> bool:
        """Whether the recipe has no answer."""
        return self.chosen is None and not self.settled

    @property
    def blocks(self) -> bool:
        """Whether findings wait for it."""
        return self.open and self.need == "ask"

    @property
    def preselected(self) -> int | None:
        """The position of the recipe's answer or, while there is none, of the likely one."""
        return self.likely if self.open and self.answers else self.chosen

    @property
    def for_scripts(self) -> str:
        """The error or the note for Python and the commands, which ends with the argument."""
        told = (self.taken,) if self.taken and self.need != "ask" else (self.text, self.reason)
        return " ".join(filter(None, (*told, self.argument)))


def _merged(old: Any, changes: Any) -> Any:
    if not isinstance(changes, dict):
        return changes
    own = dict(old) if isinstance(old, BaseModel | dict) else {}
    return own | {name: _merged(own.get(name), value) for name, value in changes.items()}

"""What a finding is made of, and the phrases that several findings share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ceda_core.measures import Measure


class EvidenceLink(NamedTuple):
    """Where in the dashboard a finding can be checked."""

    label: str
    path: str
    section: str = ""


class Point(NamedTuple):
    """One entry of a list: what it is about, what was found, and the exact figures."""

    name: str
    text: str
    detail: str = ""


class Picture(NamedTuple):
    """A risk as 100 dots, of which `filled` are coloured."""

    who: tuple[str, ...]
    filled: int | None
    """None for a mean, which has no dots."""
    text: str
    detail: str
    tone: Literal["higher", "lower", "overall", "plain"]

    @property
    def title(self) -> str:
        """The risk with the mark of its direction."""
        return {"higher": "▲ ", "lower": "▼ "}.get(self.tone, "") + self.text


@dataclass(frozen=True)
class Finding:
    """One question and its answer."""

    title: str
    headline: str
    evidence: EvidenceLink | None = None
    pictures: tuple[Picture, ...] = ()
    points: tuple[Point, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Everything that its card says, as plain text."""
        lines = [self.title, self.headline]
        lines += [f"{p.title}: {'; '.join(p.who)}. {p.detail}." for p in self.pictures if p.who]
        lines += [f"{p.name}: {p.text} {p.detail}".strip() for p in self.points]
        return "\n".join([*lines, *self.notes])


def picture(
    measure: Measure,
    who: Sequence[str],
    risk: float,
    detail: str,
    tone: Any,
    overall: float = 1,
    *,
    at_least: bool = False,
) -> Picture:
    """A risk as so many of 100. Its words are per 1,000 where the `overall` risk is rare."""
    filled = measure.of_100(risk)
    return Picture(tuple(who), filled, measure.plain(risk, overall, at_least), detail, tone)

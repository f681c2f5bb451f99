"""What was known at the start? A column that was recorded later would pass for a cause."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.setup.question import Question
from ceda_core.cohort.timing import after_boundary
from ceda_core.columns.leaks import Sign, likely_boundary
from ceda_core.recipe import ColumnChoice, Recipe, Timing
from ceda_core.text import counted, listing

_TEXT = "What was known at the start?"
_EXPLAINED = 2
"""The suspects whose evidence is spelled out in the question."""


@dataclass(frozen=True)
class Placed:
    """A column that could be a feature, and the side on which it stands."""

    name: str
    label: str
    sign: Sign | None
    later: bool
    """By the recipe or, until that has an answer, by the signs."""


@dataclass(frozen=True)
class KnownAtStart(Question):
    """The question, with the columns to sort."""

    columns: tuple[Placed, ...] = ()
    """In the order of the table."""
    last_known: str | None = None
    """The boundary in the recipe or, until that has an answer, the likely one."""

    def after(self, last_known: str | None) -> set[str]:
        """The columns that follow one."""
        return after_boundary([column.name for column in self.columns], last_known)

    def answered(self, recipe: Recipe, last_known: str | None, later: Collection[str]) -> Recipe:
        """The recipe in which just the `later` columns were not known at the start."""
        was_later = {column.name for column in self.columns if column.later}
        if not self.open and last_known == self.last_known and set(later) == was_later:
            return recipe
        after = self.after(last_known)
        timing = Timing(
            last_known=last_known,
            later=tuple(c.name for c in self.columns if c.name in later and c.name not in after),
            known=tuple(
                c.name for c in self.columns if c.name not in later and (c.sign or c.name in after)
            ),
        )
        # A column that was put back on the Data page would otherwise stay in.
        moved = {
            name: choice.model_copy(update={"use": None})
            for name, choice in recipe.columns.items()
            if choice.use is not None and (name in later) != (name in was_later)
        }
        columns = {n: c for n, c in (recipe.columns | moved).items() if c != ColumnChoice()}
        return recipe.model_copy(update={"timing": timing, "columns": columns})


def timing_questions(assessed: Assessment) -> Iterator[Question]:
    """The question, once there is a response. Without a suspect it is not open."""
    if assessed.draft.response is None or assessed.features is not None:
        return
    recipe, verdicts, columns = assessed.recipe, assessed.verdicts, assessed.draft.patients.columns
    said = recipe.timing or Timing()
    usable = [n for n, v in verdicts.items() if v.role in ("feature", "outcome")]
    if not usable:
        return
    signs = {name: sign for name in usable if (sign := verdicts[name].sign)}
    decided = {*said.known, *said.later, *recipe.adjust}
    decided |= after_boundary(list(columns), said.last_known)
    decided |= {name for name, choice in recipe.columns.items() if choice.use is not None}
    unsaid = {name: sign for name, sign in signs.items() if name not in decided}
    pending = {name: sign for name, sign in unsaid.items() if sign.weight != "sure"}

    likely = None
    if recipe.timing is None:
        weighty = {name for name, sign in signs.items() if sign.weight != "hint"}
        likely = likely_boundary([columns[name] for name in usable], weighty)
    tail = after_boundary(usable, likely)
    if tail <= decided | signs.keys():
        likely, tail = None, set()

    def later(name: str) -> bool:
        kept = recipe.column(name).use or name in recipe.adjust
        return not kept and (verdicts[name].role == "outcome" or name in tail or name in pending)

    reason, argument = _about_suspects(pending, assessed), _arguments(pending, likely)
    if likely:
        reason = (
            f"{counted(len(tail & signs.keys()), 'column')} after {columns[likely].label} show "
            f"signs of being recorded later, such as {_examples(tail, signs, assessed)}. The other "
            f"{len(tail - signs.keys()):,} there probably were too."
        )
    left_out = listing(columns[name].label for name in unsaid)
    blocks = likely or any(sign.weight == "suspect" for sign in pending.values())
    yield KnownAtStart(
        key="timing",
        text=_TEXT,
        need="ask" if blocks else "prompt" if pending else "offer",
        settled=not (likely or pending),
        reason=reason,
        argument=argument,
        taken=f"Left out as not known at the start: {left_out}." if unsaid else "",
        panel="timing",
        columns=tuple(Placed(n, columns[n].label, signs.get(n), later(n)) for n in usable),
        last_known=likely or _nearest(said.last_known, list(columns), usable),
    )


def _nearest(name: str | None, names: list[str], usable: list[str]) -> str | None:
    """A boundary at a column that is no feature is as good as one at the feature before it."""
    after = after_boundary(names, name)
    return next((each for each in reversed(usable) if each not in after), None) if name else None


def _examples(tail: set[str], signs: dict[str, Sign], assessed: Assessment) -> str:
    weighty = [name for name, sign in signs.items() if name in tail and sign.weight == "sure"]
    weighty += [name for name in signs if name in tail and name not in weighty]
    columns = assessed.draft.patients.columns
    return listing((columns[name].label for name in weighty[:3]), last=" and ")


def _about_suspects(pending: dict[str, Sign], assessed: Assessment) -> str:
    columns, names = assessed.draft.patients.columns, list(pending)
    told = [
        f"{columns[name].label}: {pending[name].reason} {pending[name].counts}".strip()
        for name in names[:_EXPLAINED]
    ]
    if rest := names[_EXPLAINED:]:
        told.append(f"Also in doubt: {listing(columns[name].label for name in rest)}.")
    return " ".join(told)


def _arguments(pending: dict[str, Sign], likely: str | None) -> str:
    if likely:
        return (
            f"Name the last column that was known at the start, as in last_known={likely!r} "
            "(--last-known), and any exceptions with `later` (--later) or `known` (--known)."
        )
    if any(sign.weight == "suspect" for sign in pending.values()):
        return (
            f"Leave columns out with later={list(pending)!r} (--later), or keep those that were "
            "known at the start with `known` (--known)."
        )
    return "To keep one, name it in `known` (--known)."

"""Which columns were known at the start, by their signs and by what the user said."""

from collections.abc import Iterable

from ceda_core.cohort.setup.clocks import clocks
from ceda_core.columns import leaks
from ceda_core.columns.roles import Verdict
from ceda_core.columns.rows import Patients
from ceda_core.errors import CedaError
from ceda_core.recipe import Recipe, Timing
from ceda_core.responses.base import Response
from ceda_core.responses.reading import as_names
from ceda_core.text import listing


def timed_verdicts(
    patients: Patients, usable: list[str], response: Response | None, recipe: Recipe
) -> dict[str, Verdict]:
    """The role of each column that could be a feature. A suspect is none until it is cleared."""
    columns, said = patients.columns, recipe.timing or Timing()
    endpoint = None if response is None else response.endpoint
    signs = leaks.find_signs(columns, set(usable), endpoint)
    if response is not None and getattr(recipe.response, "follow_up", None) is False:
        signs = _unused_follow_up(patients, response) | signs
    after = after_boundary(list(columns), said.last_known)
    known, later = set(said.known), set(said.later)

    def verdict(name: str) -> Verdict:
        sign = signs.get(name)
        if sign and sign.weight != "sure" and any(n.ask == "unit" for n in columns[name].notes):
            # Some of its values are missing only until their unit is settled.
            sign = None
        if name in known:
            return Verdict("feature", sign=sign)
        if sign and sign.weight == "sure":
            return Verdict("outcome", sign.reason, sign)
        if name in later:
            return Verdict("outcome", "Not known at the start.", sign)
        if said.last_known and name in after:
            last = columns[said.last_known].label
            return Verdict("outcome", f"Not known at the start: it comes after {last}.", sign)
        # A saved recipe may divide its patients by a suspect, and must still open.
        if sign is None or name in recipe.perspective:
            return Verdict("feature", sign=sign)
        return Verdict("outcome", sign.reason, sign)

    return {name: verdict(name) for name in usable}


def _unused_follow_up(patients: Patients, response: Response) -> dict[str, leaks.Sign]:
    """The follow-up time of a status that is kept as yes or no, whatever it is called."""
    if response.adverse is None or len(response.columns) > 1:
        return {}
    found = clocks(patients.columns, patients.column(response.columns[0]), response.events)
    sign = leaks.Sign("It looks like the follow-up time, which ends with the outcome.", "hint")
    return {clock.end.name: sign for clock in found if clock.named or clock.shaped}


def after_boundary(names: list[str], last_known: str | None) -> set[str]:
    """The names that follow the last one known at the start."""
    return set(names[names.index(last_known) + 1 :]) if last_known in names else set()


def with_timing(
    recipe: Recipe,
    last_known: str | None,
    later: str | Iterable[str] | None,
    known: str | Iterable[str] | None,
) -> Recipe:
    """The recipe with a script's answer, which goes before what the recipe says of a column."""
    if last_known is None and later is None and known is None:
        return recipe
    old = recipe.timing or Timing()
    later, known = (() if names is None else as_names(names) for names in (later, known))
    timing = Timing(
        last_known=old.last_known if last_known is None else str(last_known),
        later=(*(name for name in old.later if name not in known), *later),
        known=(*(name for name in old.known if name not in later), *known),
    )
    return recipe.model_copy(update={"timing": timing})


def require_named_columns(patients: Patients, said: Timing | None) -> None:
    """Refuse a script's answer that names an absent column, or puts one on both sides."""
    for name in (*said.later, *said.known) if said else ():
        patients.column(name)
    if said and (both := [name for name in said.later if name in said.known]):
        raise CedaError(f"{listing(both)} cannot be both `later` and `known`.")

"""A treatment's arms, and which of them is the control."""

from collections.abc import Sequence

from ceda_core.cohort.assessment import Assessment
from ceda_core.cohort.study import Arms
from ceda_core.columns import vocabulary
from ceda_core.columns.levels import make_levels
from ceda_core.columns.values import FEW
from ceda_core.errors import CedaError
from ceda_core.text import listing

_PLACEBOS = ("placebo", "sham", "usual care", "standard care")
_CONTROLS = {"control", "obs", "observation", "standard", "untreated", "unexposed"}


def is_placebo(text: str) -> bool:
    """Whether a value can only be an arm of a trial."""
    return any(word in text.casefold() for word in _PLACEBOS)


def evident_control(arms: Sequence[str]) -> str | None:
    """The one arm whose name makes it the control, if there is one."""
    named = [arm for arm in arms if vocabulary.gist(arm) in _CONTROLS or is_placebo(arm)]
    if named:
        return named[0] if len(named) == 1 else None
    at = vocabulary.no_event(list(arms))
    return None if at is None else arms[at]


def arms_of(assessed: Assessment, used: Sequence[str]) -> Arms | None:
    """The arms of the recipe's treatment. One that is named is used, whatever its role would be."""
    if (said := assessed.recipe.treatment) is None:
        return None
    draft = assessed.draft
    column = draft.patients.column(said.column)
    if assessed.verdicts[column.name].role == "response":
        raise CedaError(f"{column.label} is part of the response, so it cannot be the treatment.")
    choice, levels = assessed.recipe.column(column.name), assessed.levels(column.name)
    if len(column.values) > FEW and choice.cuts is None and not choice.level_labels:
        raise CedaError(
            f"{column.label} has {len(column.values):,} different values, too many to be arms. "
            "Give it cut points, or merge its levels."
        )
    # An arm may have lost all its patients to a filter, or to unknown outcomes.
    in_file = make_levels(draft.read.columns.get(column.name, column), choice)
    control = evident_control(in_file.names)
    if said.control is not None:
        if (at := in_file.find(said.control)) is None:
            raise CedaError(
                f"The control cannot be “{said.control}”: {column.label} has no such arm. Its "
                f"arms are {listing(in_file.names, FEW, last=' and ')}."
            )
        control = in_file.names[at]
    for name in said.prespecified:
        label = draft.patients.column(name).label
        if name == column.name or name not in (*used, *assessed.recipe.adjust):
            raise CedaError(
                f"{label} cannot be a prespecified subgroup: it is not among the features that "
                "were known before treatment."
            )
    return Arms(levels.feature(), in_file.names, control, said.randomised, said.prespecified)

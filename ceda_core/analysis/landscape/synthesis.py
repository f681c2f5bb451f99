"""How does risk follow the numbers of higher-risk and lower-risk groups that a patient is in?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import work
from ceda_core.analysis.groups import memberships as members
from ceda_core.analysis.groups.cross_fitting import Fold, folds
from ceda_core.analysis.landscape.clustering import Branch, Landscape, landscape
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import adjusted_columns
from ceda_core.cohort.derived import count_feature, marked
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.display import Plotted
from ceda_core.errors import CedaError
from ceda_core.measures import Measure
from ceda_core.stats.inference.risk import Risks
from ceda_core.text import capitalised

_MOST_CUTS = 9


@dataclass(frozen=True, eq=False)
class Variable:
    """A synthesised variable: the binned number of a branch's groups that a patient is in."""

    name: str
    branch: Branch
    groups: pd.DataFrame
    cuts: tuple[int, ...]

    def feature(self, cohort: Cohort) -> Feature:
        """The variable for any patients who have the groups' features, marked as derived."""
        counts = np.bitwise_count(members.patterns(cohort, self.groups))
        return marked(count_feature(self.name, counts, self.cuts))

    def added_to(self, cohort: Cohort) -> Cohort:
        """The cohort with this variable as one more feature."""
        return replace(
            cohort, features=(*cohort.without([self.name]).features, self.feature(cohort))
        )


@dataclass(frozen=True, eq=False, repr=False)
class Synthesis(Plotted):
    """The odds table of two synthesised variables.

    `table` has a row for each pair of levels, `higher` and `lower`, with its size and risks as in a
    table of groups, and the observed `odds` and `relative_odds`. The last is the odds divided by
    the odds of all these patients, which is no relative risk. A number has no odds.
    """

    table: pd.DataFrame
    higher: Variable | None
    lower: Variable | None
    """None if no group has that direction; its level in `table` is then "0 or more"."""
    cross_fitted: bool
    overall: Risks
    measure: Measure
    note: str | None
    cells: NDArray[np.int16]
    """Each patient's row of `table`, or −1 if no fold placed them."""


@with_search_keywords
def synthesise(
    cohort: Cohort,
    higher: str | None = None,
    lower: str | None = None,
    *,
    higher_cuts: Sequence[int] | None = None,
    lower_cuts: Sequence[int] | None = None,
    cross_fit: bool = True,
    order: int | None = None,
    branches: int = 4,
    search: SearchOptions = DEFAULT_SEARCH,
) -> Synthesis:
    """Cross the numbers of higher-risk and of lower-risk groups that each patient is in.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        higher: The name of a higher-risk branch. None takes the whole side.
        lower: The same for lower risk. A part of a side needs `cross_fit=False`.
        higher_cuts: The lower edge of every bin of counts but the first.
        lower_cuts: The same for the lower-risk groups.
        cross_fit: Whether each patient is placed by groups that were found without them.
        order: Use only the groups with this many conditions. None takes them all.
        branches: How many branches the tree of groups is cut into, from 2 to 8.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The odds table, and its two synthesised variables.

    Example:
        >>> from ceda_core.examples import adults
        >>> odds = synthesise(adults(), higher_cuts=[1], lower_cuts=[1], max_order=1)
        >>> odds.table["higher"].tolist()
        ['0', '0', '1 or more', '1 or more']
    """
    land = work.reuse(landscape, cohort, order=order, branches=branches, search=search)
    variables = _variable(land, "+", higher, higher_cuts), _variable(land, "-", lower, lower_cuts)
    held = None
    if cross_fit:
        for variable in filter(None, variables):
            _require_whole_side(land, variable.branch)
        held = work.reuse(folds, cohort, order=order, search=search)
    first, second = (_binned(cohort, land, variable, held) for variable in variables)
    cell = first.codes.astype(np.intp) * len(second.levels) + second.codes
    if held is not None:
        placed = np.zeros(cohort.n, bool)
        for fold in held:
            placed[fold.patients] = True
        cell[~placed] = -1
    table = pd.DataFrame(list(product(first.levels, second.levels)), columns=["higher", "lower"])
    risks, overall = cohort.response.risks(cell, len(table)), land.overall.risk[0]
    table = table.assign(
        # Held-out patients were not picked by their own outcomes.
        **land.expectation.of_parts(cell, risks, 0 if cross_fit else land.tried),
        **risk_columns(risks),
    )
    table = table.assign(**land.measure.relative(table["risk"], overall))
    # Patients whom no fold placed make a category of their own.
    adjusted = adjusted_columns(cohort, cell + 1, len(table) + 1)
    table = table.assign(**{name: figures[1:] for name, figures in adjusted.items()})
    note, cells = _note(held or ()), cell.astype(np.int16)
    return Synthesis(table, *variables, cross_fit, land.overall, land.measure, note, cells)


def _variable(
    land: Landscape, direction: str, name: str | None, cuts: Sequence[int] | None
) -> Variable | None:
    choices, kind = land.choices(direction), land.measure.groups(direction)
    if name is not None and name not in choices:
        raise CedaError(
            f"{name} is no branch of {kind}. There are: {', '.join(choices) or 'none'}."
        )
    if not choices:
        return None
    if cuts is not None and len(cuts) > _MOST_CUTS:
        raise CedaError(f"Give at most {_MOST_CUTS} cut points for the {kind}.")
    branch = choices[name or next(iter(choices))]
    if cuts is None:
        cuts = _default_cuts(members.count_in(land.patterns, branch.columns))
    groups = land.table.iloc[list(branch.columns)]
    return Variable(
        f"{capitalised(kind)} in {branch.name}", branch, groups, tuple(sorted(set(cuts)))
    )


def _require_whole_side(land: Landscape, branch: Branch) -> None:
    """A side means the same in every fold: all the groups of one direction. A part of it does not.

    Matching a fold's groups to the part would let the held-out outcomes in, since they helped to
    draw it. The same path in the fold's own tree keeps them out, but can lead to other groups.
    """
    whole = next(iter(land.choices(branch.direction).values()))
    if branch.columns != whole.columns:
        error = CedaError(
            f"Branch {branch.name} has no held-out figures, because every patient's outcome helped "
            f"to decide which groups are in it. Choose its whole side, {whole.name}, or take the "
            "figures from the same patients."
        )
        error.add_note("For figures from the same patients, pass cross_fit=False.")
        raise error


def _default_cuts(counts: NDArray[np.uint8]) -> list[int]:
    """None, then the other patients in two parts of like size; three in a large cohort."""
    below, parts = np.cumsum(np.bincount(counts)[1:]), 3 if len(counts) >= 1_000 else 2
    if len(below) < 2:
        return [1]
    targets = below[-1] * np.arange(1, parts) / parts
    return [1, *(int(np.abs(below[:-1] - target).argmin()) + 2 for target in targets)]


def _binned(
    cohort: Cohort, land: Landscape, variable: Variable | None, held: Sequence[Fold] | None
) -> Feature:
    if variable is None:
        return count_feature("", np.zeros(cohort.n, np.intp), ())
    counts = members.count_in(land.patterns, variable.branch.columns).astype(np.intp)
    usual = counts.mean()
    for fold in held or ():
        own = members.count_in(fold.patterns, members.side(fold.groups, variable.branch.direction))
        # Fewer patients confirm fewer groups, so a fold's counts are put on the landscape's scale.
        scaled = np.rint(own * (usual / own.mean() if own.any() else 1.0))
        counts[fold.patients] = np.maximum(scaled, own > 0)
    return count_feature(variable.name, counts, variable.cuts)


def _note(held: Sequence[Fold]) -> str | None:
    if not (empty := sum(fold.groups.empty for fold in held)):
        return None
    return (
        f"In {empty} of {len(held)} folds the other patients gave no group, so that fold's "
        "patients count as in none. The groups are near the limit of what this data can show."
    )

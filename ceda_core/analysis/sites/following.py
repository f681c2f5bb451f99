"""Does each finding hold from one site, or one year, to the next?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.factors.stated import Stated, stated_factors
from ceda_core.analysis.groups.categories import confirmed_groups
from ceda_core.analysis.groups.extremes import highlights
from ceda_core.analysis.leading import as_many_as
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.perspectives.effects import effects_in
from ceda_core.analysis.perspectives.modification import too_wide
from ceda_core.analysis.sites.places import Places, places_of
from ceda_core.cohort.adjustment import held_equal
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.display import Plotted
from ceda_core.responses.effects import Effect
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.matrix import Indicators

MOST_FACTORS, GROUPS_EACH_WAY, MOST_HELD = 6, 2, 6
MOST_SITES = 30
"""Past this many, the smallest sites are followed together."""
_COLUMNS = ["finding", "ratio", "ratio_low", "ratio_high", "least", "most", "holds", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class FollowedFindings(Plotted):
    """The leading factors and groups of the findings, across sites or periods.

    The columns of `table`:

    - `finding`: a factor's higher level against its lower one, or a group against the rest.
    - `ratio`, `ratio_low`, `ratio_high`: within sites, with the other leading factors held equal.
      For a number it is a difference of means; `effect` says which.
    - `least`, `most`: that ratio's range with any one site left out. It `holds` if its interval
      always stays clear of no effect.
    - `p_value`: against one effect in all sites, allowing for the number of findings; NaN if the
      data cannot tell. It `differs` at 0.05.

    `by_site` has a row for each `finding` and `site`, with the columns of `Effects.table`.
    """

    shown = ("finding", "ratio", "least", "most", "holds", "p_value", "differs")

    table: pd.DataFrame
    by_site: pd.DataFrame
    label: str
    effect: Effect
    sites: Feature
    """Each patient's `site`."""
    compared: dict[str, "FindingSides"]
    """The two sides of each `finding`."""

    @property
    def headline(self) -> str:
        """Which findings differ."""
        if self.table.empty:
            return f"There is no factor or group to follow by {self.label}."
        if not self.table["p_value"].count():
            return f"These data cannot show whether the findings differ by {self.label}."
        if (differing := self.table["finding"][self.table["differs"]]).empty:
            return f"No finding clearly differs by {self.label}. Small differences may still exist."
        names = text.listing((f"“{name}”" for name in differing), 3, last=" and ")
        return f"{names} {'differs' if len(differing) == 1 else 'differ'} by {self.label}."

    @property
    def methods(self) -> str:
        """For a paper."""
        return (
            f"Each leading finding's product with {self.label} had a score test, allowing for the "
            "number of findings."
        )

    def _remarks(self) -> tuple[str, ...]:
        return (self.headline,)


class FindingSides(NamedTuple):
    """The patients of a finding, and those whom it sets them against."""

    title: str
    features: tuple[str, ...]
    inside: NDArray[np.bool_]
    against: NDArray[np.bool_]


@with_search_keywords
@work.remembering()
def follow_findings(
    cohort: Cohort, by: str | None = None, *, search: SearchOptions = DEFAULT_SEARCH
) -> FollowedFindings:
    """Estimate each leading finding in every site or year, and test whether it differs.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        by: The column of the sites or years, as in `compare_sites`.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        A row for each finding, and its effect in each site.

    Example:
        >>> from ceda_core.examples import adults
        >>> follow_findings(adults(), by="Sex").table["finding"][0]
        'Age: 65 or more, against under 50'
    """
    searching.require_testable_rows(cohort)
    cohort.response.require_risk()
    places = places_of(cohort, by)
    stated = work.reuse(stated_factors, cohort, max_order=search.max_order, seed=search.seed)
    found = [f for f in _findings(cohort, stated, search) if places.name not in f.features]
    found = [f for at, f in enumerate(found) if not any(_same(f, g) for g in found[:at])]
    leading = [name for (name,) in stated.singles if name != places.name]

    def followed(finding: FindingSides, *varying: Feature) -> tuple[tuple, pd.DataFrame]:
        held = [name for name in leading if name not in finding.features][:MOST_HELD]
        return _followed(cohort, places, finding, held, varying)

    each = list(work.in_threads(followed, found, "Following the findings"))
    parts = [part.drop(columns="level").assign(finding=row[0]) for row, part in each]
    table = pd.DataFrame([row for row, _ in each], columns=_COLUMNS).astype({"holds": bool})
    p_value = table["p_value"].to_numpy(float) * (tried := table["p_value"].count())
    # Whatever goes with the finding that differs most clearly would seem to differ too.
    order = np.argsort(p_value, kind="stable")
    for at in order[1 : (p_value <= searching.ALPHA).sum()]:
        if not set(found[at].features) & set((clearest := found[order[0]]).features):
            beside = followed(found[at], _in_each(clearest, _sites(places)))[0][-1]
            p_value[at] = np.fmax(p_value[at], beside * tried)
    table = table.assign(p_value=np.minimum(p_value, 1), differs=p_value <= searching.ALPHA)
    by_site = pd.concat(parts or [pd.DataFrame(columns=["finding"])], ignore_index=True)
    by_site = by_site.rename(columns={"subcollection": "site"})
    effect, compared = cohort.response.effect(), {each.title: each for each in found}
    return FollowedFindings(table, by_site, places.label, effect, _sites(places), compared)


def _findings(cohort: Cohort, stated: Stated, search: SearchOptions) -> Iterator[FindingSides]:
    for factor in [each for each in stated.factors if each.lower][:MOST_FACTORS]:
        names = factor.features
        higher = "; ".join(cohort.describe(names, factor.higher))
        sides = (cohort.members(names, levels) for levels in (factor.higher, factor.lower))
        yield FindingSides(f"{higher}, against {' and '.join(factor.lower)}", names, *sides)
    groups = work.reuse(confirmed_groups, cohort, search=search).table
    for row in highlights(cohort, groups[~stated.misleading(groups)], GROUPS_EACH_WAY).to_dict(
        "records"
    ):
        names, inside = row["features"], cohort.members(row["features"], row["levels"])
        yield FindingSides(
            f"{'; '.join(row['conditions'])}, against the rest", names, inside, ~inside
        )


def _same(first: FindingSides, second: FindingSides) -> bool:
    """Whether they compare nearly the same patients, either way round."""
    one, other = (each.inside.astype(np.int8) - each.against for each in (first, second))
    alike = max((one == other).mean(), (one == -other).mean())
    return first.features == second.features and alike > 0.95


def _sites(places: Places) -> Feature:
    """The largest sites in their order, and then the rest as one."""
    names, codes = places.names, places.codes
    if len(names) > MOST_SITES:
        kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: MOST_SITES - 1])
        place = np.full(len(names), len(kept))
        place[kept] = np.arange(len(kept))
        rest = f"The {len(names) - len(kept):,} smallest, together"
        names, codes = (*(names[at] for at in kept), rest), place[codes]
    return Feature("", "", names, codes.astype(np.uint8))


def _in_each(finding: FindingSides, sites: Feature) -> Feature:
    """The sides of a finding in each site."""
    side = finding.inside + 2 * finding.against.astype(np.uint8)
    return Feature("", "", tuple(map(str, range(3 * len(sites.levels)))), 3 * sites.codes + side)


def _followed(
    cohort: Cohort,
    places: Places,
    finding: FindingSides,
    held: list[str],
    varying: Sequence[Feature],
) -> tuple[tuple, pd.DataFrame]:
    rows = np.flatnonzero(finding.inside | finding.against)
    patients, sites = places.within.take(rows), _sites(places).take(rows)
    chosen = Feature("", "", ("reference", "finding"), finding.inside[rows].astype(np.uint8))
    likelihood = patients.response.likelihood()
    others = as_many_as(
        map(patients.feature, held),
        lambda f: not too_wide(patients, [sites, chosen, *f], likelihood),
    )
    # Else a site with, say, older patients on one side of a group would seem to differ.
    behind = [*map(patients.feature, finding.features), *(each.take(rows) for each in varying)]
    table, test = effects_in(patients, sites, chosen, 0, others, behind=behind)
    pooled = replace(patients, response=cohort.response.take(rows))
    figures = _pooled(pooled, sites, chosen, others, places.codes[rows])
    return (finding.title, *figures, test.p_value), table


@np.errstate(divide="ignore", invalid="ignore")
def _pooled(
    patients: Cohort, sites: Feature, chosen: Feature, others: list[Feature], each: NDArray[np.intp]
) -> tuple:
    """One effect for all sites under the study's design, and one Newton step without `each`."""
    response, by_site = patients.response, Indicators(sites.codes, len(sites.levels))
    matrix = held_equal([*patients.study.covariates, *others], response)
    matrix = matrix.plus([by_site, chosen.codes[:, None].astype(float)])
    model = fit(matrix, response.likelihood().robust(), ridge=FAINT_RIDGE)
    # The finding's column, less what the other columns predict of it.
    own = matrix.predict(model.inverse[-1] / model.inverse[-1, -1])
    if not model.likelihood.binomial:
        own -= np.average(own, weights=model.at.weights)
    score, information = (
        np.bincount(each, x) for x in (model.at.residuals * own, model.at.weights * own**2)
    )
    left = np.maximum(information.sum() - information, 0)
    beta, variance = model.coefficients[-1], max(model.covariance[-1, -1], model.inverse[-1, -1])
    without, margin = beta - score / left, model.critical * np.sqrt(variance)
    holds = (without * np.sign(beta) > margin * np.sqrt(information.sum() / left)).all()
    ends = np.array([beta, beta - margin, beta + margin, without.min(), without.max()])
    return *response.effect(model.likelihood).of(ends), holds

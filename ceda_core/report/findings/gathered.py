"""All the findings of a cohort, for a script or a notebook."""

import html
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from ceda_core import work
from ceda_core.analysis.factors import stated_factors
from ceda_core.analysis.groups import Groups, confirmed_groups
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.perspectives import perspectives
from ceda_core.cohort import Cohort
from ceda_core.display import Plotted, figure_of
from ceda_core.errors import CedaError
from ceda_core.plots.forest import groups_forest
from ceda_core.report.findings import about_cohort, about_factors, about_groups, about_treatment
from ceda_core.report.findings.parts import Finding
from ceda_core.report.findings.searches import check_held_out, obstacle, top_groups


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Plotted):
    """What the Findings page says."""

    table: pd.DataFrame
    """A row for each factor that it states: `features`, and the levels that it gives as of `lower`
    and of `higher` risk."""
    cards: tuple[Finding, ...]
    groups: Groups | None
    top: pd.DataFrame
    """The leading groups. `variants` has the rows of `groups.table` that each one stands for."""

    @property
    def text(self) -> str:
        """The whole page as plain text."""
        return "\n\n".join(card.text for card in self.cards)

    def __repr__(self) -> str:
        return "\n".join(["Findings, in full in .text:", *(card.headline for card in self.cards)])

    def _repr_html_(self) -> str:
        cards = (html.escape(card.text).split("\n") for card in self.cards)
        return "".join(f"<h4>{title}</h4><p>{'<br>'.join(lines)}</p>" for title, *lines in cards)


@figure_of.register
def _top_groups(result: Findings) -> go.Figure:
    if result.groups is None:
        raise CedaError(f"There are no groups to draw. {result.cards[-4].notes[0]}")
    return groups_forest(result.top, result.groups.overall.risk[0], result.groups.measure)


@with_search_keywords
@work.remembering()
def findings(cohort: Cohort, *, search: SearchOptions = DEFAULT_SEARCH) -> Findings:
    """Say what matters, who is at highest and lowest risk, and whether that holds.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        search: How groups are found. Its fields can also be given as keywords: `seed=1`.

    Returns:
        The Findings page as `text`, and its factors as a `table`.

    Example:
        >>> from ceda_core.examples import adults
        >>> findings(adults()).table.loc[0, ["features", "lower", "higher"]].tolist()
        [('Age',), ('under 50',), ('65 or more',)]
    """
    stated = work.reuse(stated_factors, cohort, max_order=search.max_order, seed=search.seed)
    groups = suggested = None
    top, about_top = pd.DataFrame(), about_groups.no_groups(cohort)
    if not obstacle(cohort):
        groups = work.reuse(confirmed_groups, cohort, search=search)
        suggested = work.reuse(perspectives, cohort, seed=search.seed)
        top = work.reuse(top_groups, cohort, search=search)
        about_top = about_groups.groups(groups, top, stated)
    cards = (
        *about_treatment.about_arms(cohort, search),
        about_cohort.overall(cohort),
        about_factors.factors(cohort, stated),
        about_top,
        about_factors.differences(cohort, suggested),
        about_groups.held_out(work.reuse(check_held_out, cohort, search=search)),
        about_cohort.cautions(cohort),
    )
    return Findings(stated.table, cards, groups, top)

"""The header bar's line of figures for the current choice."""

from dash import html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.cohort import Cohort, Review, describe
from ceda_core.recipe import Recipe
from ceda_core.responses import Tally


def figure(value: float, noun: str) -> Component:
    """A count in bold with its noun."""
    return _span(Tally.of(value, noun))


def who(cohort: Cohort, recipe: Recipe, review: Review) -> list[Component]:
    """The sub-collection and the row filters in full, unless all patients are shown."""
    labels = {column.name: column.label for column in review.columns}
    filters = [describe(rule, labels.get(rule.column, rule.column)) for rule in recipe.filters]
    conditions = "; ".join([*cohort.conditions, *filters])
    return [html.Span(f"Only {conditions}", id="who")] if conditions else []


def figures(cohort: Cohort, *, with_risk: bool = True) -> list[Component]:
    """Patients, events and risk, and the design."""
    shown = [figure(cohort.n, cohort.study.unit)]
    response = cohort.response
    design: list[Component] = [
        html.Span(
            [f"{part.kind}: ", html.Strong(part.brief)], title=part.sentence, className="study-note"
        )
        for part in cohort.study.notes
    ]
    if arms := cohort.study.arms:
        against = f" (against {arms.control})" if arms.control else ""
        design.append(_span(Tally(f"{arms.kind.capitalize()}: ", arms.feature.label, against)))
    if cohort.n == 0 or response.adverse is None or not with_risk:
        return [*shown, *design]
    overall, measure = response.risk_of(), response.measure
    risk: list[str | Component] = [
        f"{measure.title}: ",
        html.Strong(measure.value(overall.risk[0], at_least=overall.at_least[0])),
    ]
    # Several rows for a patient would make the interval too narrow.
    if text.defined(overall.risk[0]) and not cohort.study.dependent:
        risk.append(f" (95% interval {measure.interval(overall.low[0], overall.high[0])})")
    return [*shown, *map(_span, response.tallies), html.Span(risk), *design]


def _span(tally: Tally) -> Component:
    return html.Span([tally.before, html.Strong(tally.figure), tally.after], title=tally.hint)

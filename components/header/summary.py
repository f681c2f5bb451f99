"""The header bar's line of figures for the current choice."""

from dash import html
from dash.development.base_component import Component

from ceda_core.cohort.model import Cohort
from ceda_core.cohort.timed import TimeResponse
from ceda_core.report import words


def figure(value: float, noun: str) -> Component:
    """A count in bold with its noun."""
    number, noun = words.counted(value, noun).split(" ", 1)
    return html.Span([html.Strong(number), f" {noun}"])


def figures(cohort: Cohort) -> list[Component]:
    """Patients, events and risk."""
    shown = [figure(cohort.n, "patient" if cohort.rows_are_patients else "row")]
    response = cohort.response
    if cohort.n == 0 or response.adverse is None:
        return shown
    overall = response.risk_of()
    risk: list[str | Component] = [
        f"Risk of {response.risk_label}: ",
        html.Strong(words.percent(overall.risk[0], at_least=overall.at_least[0])),
    ]
    # Several rows for a patient would make the interval too narrow.
    if words.defined(overall.risk[0]) and cohort.rows_are_patients:
        risk.append(f" (95% interval {words.interval(overall.low[0], overall.high[0])})")
    if isinstance(response, TimeResponse):
        return [*shown, *_follow_up(response), html.Span(risk)]
    return [*shown, figure(response.events.sum(), "event"), html.Span(risk)]


def _follow_up(response: TimeResponse) -> list[Component]:
    """How follow-up ended, at any time, and its median length."""
    censored, events, competing = response.ends
    in_time, median = response.events.sum(), response.median_follow_up
    by_horizon = f" ({words.count(in_time)} by the horizon)" if in_time < events else ""
    length = response.about(median) if words.defined(median) else "not reached"
    return [
        html.Span([figure(events, "event"), by_horizon]),
        *([figure(competing, "competing event")] if response.competing else []),
        html.Span([html.Strong(words.count(censored)), " censored"]),
        html.Span(["Median follow-up: ", html.Strong(length)], title="By reverse Kaplan-Meier"),
    ]

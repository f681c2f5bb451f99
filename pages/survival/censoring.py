"""What the data can say about censoring, in three sections."""

from collections.abc import Sequence
from typing import Any

from dash import Dash, Input, State, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.factors import Ranking
from ceda_core.analysis.survival import (
    HOLDS,
    HOLDS_IF_ALIKE,
    REVERSES,
    UNKNOWN,
    Sensitivity,
    censoring_sensitivity,
    censoring_table,
    rank_censoring,
)
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.plots.censoring import censoring_distributions, censoring_heatmap, sensitivity_figure
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import rank_options
from components.kit.blocks import card, toolbar
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import empty_state, notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.selects import segments

MOST_ROWS = 200
RESPONSES = {
    "loss": (
        "Early loss to follow-up",
        "early loss to follow-up",
        "The roles are swapped: the response is the time until censoring, up to the horizon. A "
        "feature found here may also just mark when patients joined the study.",
    ),
    "status": (
        "Censored or not",
        "who is censored",
        "A patient with the event cannot be censored, so whatever predicts the event shows here "
        "too. That alone is no sign of a problem.",
    ),
    "joint": (
        "Event and censoring time together",
        "event and censoring times together",
        "The response is the pair of time bins, so it finds what changes either. The time that "
        "was not seen is still filled in as if the two were independent.",
    ),
}
VERDICTS = {
    HOLDS: "Holds throughout",
    HOLDS_IF_ALIKE: "Holds if censoring acts alike in the group and the rest",
    REVERSES: "Can reverse",
    UNKNOWN: "Not estimable: too few were followed to the horizon",
}


def robustness_layout() -> Component:
    """The top findings under dependent censoring."""
    return card(
        "What if the censored fared better, or worse?",
        "Every risk assumes that censored patients fared like those who stayed, and no data can "
        "confirm that. Each line runs from the censored faring better (left) to worse (right); "
        "the large mark is the usual estimate, and grey is the rest of the patients.",
        live_area("survival-robust"),
        actions=[download_button("survival-robust-csv")],
    )


def ranking_layout() -> Component:
    """Rankings with censoring as the response."""
    labels = {key: label for key, (label, *_) in RESPONSES.items()}
    return card(
        "Who is lost to follow-up?",
        "The same search as on the Factors page, with censoring as the response.",
        toolbar(segments("survival-lost-by", labels)),
        live_area("survival-lost"),
        actions=[download_button("survival-lost-csv")],
    )


def table_layout() -> Component:
    """The censoring-by-event-time table."""
    return card(
        "Censoring time by event time",
        "Censored patients are shared over later event times, and patients with the event over "
        "later censoring times. A rescaled CE of 1 means that a row or column is like the whole.",
        live_area("survival-table"),
        actions=[download_button("survival-table-csv")],
    )


def _sensitivity(view: View) -> Sensitivity:
    return view.result(censoring_sensitivity, **view.recipe.search.model_dump())


def _ranking(view: View, response: str) -> Ranking:
    return view.result(rank_censoring, response=response, **rank_options(view.recipe))


def register(app: Dash) -> None:
    """Add the sections' callbacks."""

    @live(app, "survival-robust")
    def show_robustness(view: View) -> Any:
        return _robustness(_sensitivity(view), pin_button(view, "sensitivity"))

    @live(app, "survival-lost", Input("survival-lost-by", "value"))
    def show_ranking(view: View, response: str) -> list[Any]:
        return _ranked(_ranking(view, response), response)

    @live(app, "survival-table")
    def show_table(view: View) -> list[Any]:
        result = view.result(censoring_table, seed=view.recipe.search.seed)
        return [
            notice(_NO_TEST, tone="warning"),
            graph(
                censoring_heatmap(result),
                "Censoring time by event time",
                pin=pin_button(view, "censoring"),
            ),
            graph(
                censoring_distributions(result),
                "Simulated rescaled CEs",
                pin=pin_button(view, "censoring-entropies"),
            ),
        ]

    @download(app, "survival-robust-csv")
    def save_robustness(view: View) -> tuple[str, Content]:
        result = _sensitivity(view)
        table = result.table.assign(tau=result.table["n"].map(lambda _: result.taus))
        table = table.explode(["tau", "risks", "rest_risks"])
        return "dependent-censoring.csv", summary(view).groups(
            table, ["tau", "verdict"], withheld=["lost"]
        )

    @download(app, "survival-lost-csv", State("survival-lost-by", "value"))
    def save_ranking(view: View, response: str) -> tuple[str, Content]:
        table = _ranking(view, response).table
        return f"censoring-ranking-{response}.csv", summary(view).uncounted(
            table, other_response=True
        )

    @download(app, "survival-table-csv")
    def save_table(view: View) -> tuple[str, Content]:
        table = view.result(censoring_table, seed=view.recipe.search.seed).table
        return "censoring-by-event-time.csv", summary(view).crossed(
            table.rename_axis("Censoring time")
        )


def _span(risks: Sequence[float]) -> str:
    return text.interval(min(risks), max(risks))


def _robustness(result: Sensitivity, pin: Component) -> Any:
    table = result.table
    if table.empty:
        why = "No factor or group beats chance here, so there is no finding to test."
        return empty_state("Nothing to test", why, icon="groups")
    rows = table.assign(
        name=[" + ".join(conditions) for conditions in table["conditions"]],
        sign=[
            f"{theme.DIRECTION_MARKS[d]} "
            + (
                Measure(result.risk_label).direction(d)
                if confirmed
                else "Riskiest level of a major factor"
            )
            for d, confirmed in zip(table["direction"], table["confirmed"], strict=True)
        ],
        own=table["risks"].map(_span),
        rest=table["rest_risks"].map(_span),
        verdict=table["verdict"].map(VERDICTS),
    )
    columns = [
        GridColumn("name", "Patients with", width=200),
        GridColumn("sign", "Finding", tone="direction", width=115),
        GridColumn("n", "Patients", text.count, width=90),
        GridColumn("lost", "Censored early", text.count, width=95),
        GridColumn("own", "Their risk", width=130),
        GridColumn("rest", "The rest", width=130),
        GridColumn("verdict", "Its direction", width=170),
    ]
    low, high = (text.number(tau, 2) for tau in (result.taus[0], result.taus[-1]))
    method = (
        f"Copula-graphic estimates (Frank copula) for Kendall's tau from {low} to {high} between "
        "event and censoring times. The ranges show that assumption alone, not sampling error."
    )
    return [
        graph(sensitivity_figure(result), "Risks under dependent censoring", pin=pin),
        grid("survival-robust-grid", rows, columns),
        html.P(method, className="muted"),
    ]


def _ranked(ranking: Ranking, response: str) -> list[Any]:
    _, subject, caution = RESPONSES[response]
    found = [ranking.name(features) for features in ranking.selected["features"]]
    lead: list[Any] = [html.Strong(f"Linked to {subject}: "), ", ".join(found[:10]), "."]
    if not found:
        lead = [f"No feature is clearly linked to {subject}. That does not rule out a hidden link."]
    table = ranking.table
    # Sets that only repeat a member would push the single features out of sight.
    table = table[(table["order"] == 1) | table["role"].isin(["interaction", "concurrent"])]
    table = table.head(MOST_ROWS)
    rows = table.assign(
        name=[ranking.name(features) for features in table["features"]],
        p_text=[text.shuffled_p(p, ranking.least_p) for p in table["p_value"]],
        verdict=[role.capitalize() if isinstance(role, str) else "–" for role in table["role"]],
    )
    columns = [
        GridColumn("name", "Features", width=230),
        GridColumn("adjusted_drop", "Beyond chance (adjusted drop)", lambda x: text.number(x, 5)),
        GridColumn("ce", "Uncertainty left (CE)", lambda x: text.number(x, 5)),
        GridColumn("p_value", "p-value", shown="p_text"),
        GridColumn("verdict", "Role", width=110),
    ]
    return [
        notice(ranking.note) if ranking.note else html.P(lead),
        html.P(caution, className="muted"),
        grid("survival-lost-grid", rows, columns),
    ]


_NO_TEST = (
    "This table cannot show whether censoring is independent of the event. Filling it in assumes "
    "that it is, so the rescaled CEs come out at 1 even when censoring is strongly dependent. The "
    "two tabs before this one show what the data can tell."
)

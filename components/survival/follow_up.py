"""When follow-up ended, and how censored patients still count."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.analysis.follow_up import follow_up
from ceda_core.cohort.timed import timed
from ceda_core.plots.censoring import redistribution_heatmap, times_histogram
from ceda_core.report import words
from components.blocks import card
from components.download import Content, download, download_button, summary
from components.graph import graph
from components.live import live, live_area
from components.view import View


def layout() -> list[Component]:
    """The two cards."""
    return [
        card(
            "When follow-up ended",
            "A censored patient was last seen without the event. The dashed lines are the ends of "
            "the time bins.",
            live_area("survival-times"),
            actions=[download_button("survival-times-csv")],
        ),
        card(
            "How a censored patient still counts",
            "A patient with the event counts fully in one time bin. A censored patient is shared "
            "among the later bins, as those who were followed for longer fared (redistribution to "
            "the right).",
            live_area("survival-weights"),
        ),
    ]


def register(app: Dash) -> None:
    """Add the cards' callbacks."""

    @live(app, "survival-times")
    def show_times(view: View) -> Component:
        figure = times_histogram(view.result(follow_up), timed(view.cohort.response))
        return graph(figure, "Event and censoring times", id="survival-times-figure")

    @live(app, "survival-weights")
    def show_weights(view: View) -> list[Any]:
        result, response = view.result(follow_up), timed(view.cohort.response)
        horizon = response.when(response.horizon)
        text = f"Nobody was censored before {horizon}, so nobody needs to be shared."
        if result.lost:
            text = (
                f"Censored before {horizon}, and so shared: {words.count(result.lost)} of "
                f"{words.counted(view.cohort.n, 'patient')}."
            )
        figure = redistribution_heatmap(result, response)
        return [
            html.P(f"{text} Each row is one patient, as an example, and adds up to 100%."),
            graph(figure, "Redistribution weights", id="survival-weights-figure"),
        ]

    @download(app, "survival-times-csv")
    def save(view: View) -> tuple[str, Content]:
        table = view.result(follow_up).table
        return "follow-up-times.csv", summary(view).crossed(table, ["start", "end"])

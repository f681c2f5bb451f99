"""When follow-up ended, and how censored patients still count."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.survival import follow_up
from ceda_core.plots.censoring import redistribution_heatmap, times_histogram
from ceda_core.responses.times import timed
from components.kit.analyses.pins import pin_button
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View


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
        figure = times_histogram(view.result(follow_up))
        return graph(
            figure,
            "Event and censoring times",
            id="survival-times-figure",
            pin=pin_button(view, "times"),
        )

    @live(app, "survival-weights")
    def show_weights(view: View) -> list[Any]:
        result, response = view.result(follow_up), timed(view.cohort.response)
        horizon = response.when(response.horizon)
        sentence = f"Nobody was censored before {horizon}, so nobody needs to be shared."
        if result.lost:
            sentence = (
                f"Censored before {horizon}, and so shared: {text.count(result.lost)} of "
                f"{text.counted(view.cohort.n, 'patient')}."
            )
        figure = redistribution_heatmap(result)
        return [
            html.P(f"{sentence} Each row is one patient, as an example, and adds up to 100%."),
            graph(
                figure,
                "Redistribution weights",
                id="survival-weights-figure",
                pin=pin_button(view, "weights"),
            ),
        ]

    @download(app, "survival-times-csv")
    def save(view: View) -> tuple[str, Content]:
        table = view.result(follow_up).table
        return "follow-up-times.csv", summary(view).crossed(table, ["start", "end"])

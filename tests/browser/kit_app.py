"""The dashboard with one more page, which puts the whole kit through its paces."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import dash_mantine_components as dmc
import pandas as pd
import plotly.graph_objects as go
from dash import Input, State, html

import pages
from ceda_core import cli, text, work
from ceda_core.report.disclosure.summaries import PatientLevel
from components.kit.blocks import card, tile, tiles
from components.kit.download import download, download_button
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.page import Page


def sizes(cohort):
    return pd.DataFrame(
        {
            "features": [(f.name,) for f in cohort.features] + [("=1+1", "<b>x</b>")],
            "a.b": [len(f.levels) / 100 for f in cohort.features] + [float("nan")],
        }
    )


def slow(cohort, seconds):
    work.preview("A first look")
    for step in range(seconds * 20):
        work.report("Counting", step / (seconds * 20))
        time.sleep(0.05)
    return f"{cohort.n} patients after {seconds} s"


def layout():
    return [
        dmc.SegmentedControl(id="seconds", data=["0", "2", "600"], value="0"),
        live_area("slow"),
        live_area("final"),
        live_area("outer"),
        card("Sizes", "Choose a row.", live_area("sizes"), actions=[download_button("save")]),
        live_area("detail"),
    ]


def register(app):
    @live(app, "slow", Input("seconds", "value"))
    def show_slow(view, seconds):
        return html.P(view.partial(slow, seconds=int(seconds)))

    @live(app, "final", Input("seconds", "value"))
    def show_final(view, seconds):
        return html.P(view.result(slow, seconds=int(seconds)))

    @live(app, "outer", selection("grid"))
    def show_outer(view, rows):
        return [html.Span(f"{len(rows or ())} selected of "), live_area("inner")]

    @live(app, "inner")
    def show_inner(view):
        return html.Span(view.cohort.title)

    @live(app, "sizes", State("grid", "selectedRows", allow_optional=True))
    def show_sizes(view, rows):
        columns = [GridColumn("features", "HbA1c"), GridColumn("a.b", "Share", text.percent)]
        return grid(
            "grid", view.result(sizes), columns, key=["features"], selected=selected_key(rows)
        )

    @live(app, "detail", selection("grid"))
    def show_detail(view, rows):
        figure = go.Figure(go.Bar(y=[view.cohort.n]), layout={"height": 200})
        return [tiles(tile("Row", repr(selected_key(rows)))), graph(figure, "Patients here")]

    @download(app, "save")
    def save(view):
        return "sizes of/things.csv", PatientLevel(view.result(sizes))


if __name__ == "__main__":
    kit = Page(
        path="/kit", title="Kit", question="?", icon="info", layout=layout, register=register
    )
    pages.PAGES = (*pages.PAGES, kit)
    sys.exit(cli.main())

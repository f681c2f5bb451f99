"""How the formulas place the training patients: the odd ones, compactness and the estimate."""

from typing import Any

import numpy as np
import pandas as pd
from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.latent import LatentFeatures
from ceda_core.plots import latent as plots
from ceda_core.report import latent as wording
from ceda_core.report.disclosure import PatientLevel
from components.kit.blocks import card, columns, tile, tiles
from components.kit.download import Content, download, patients_button
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.latent.options import INPUTS, STATES, LatentSearch


def section() -> list[Component]:
    """The section's one view."""
    return [live_area("latent-patients")]


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "latent-patients", *INPUTS)
    def show(view: View, *options: Any) -> Any:
        fit = LatentSearch(view, *options).fit_if_any()
        return fit and [
            _anomalies(fit),
            columns(
                _estimate(fit, LatentSearch(view, *options).pin("latent-estimate")),
                _compactness(fit),
            ),
        ]

    @download(app, "latent-anomalies-csv", *STATES)
    def save(view: View, *options: Any) -> tuple[str, Content]:
        return "anomalies.csv", PatientLevel(LatentSearch(view, *options).fit().anomalies)

    @download(app, "latent-scores-csv", *STATES)
    def save_scores(view: View, *options: Any) -> tuple[str, Content]:
        fit = LatentSearch(view, *options).fit()
        who = {"row": fit.scores.index + 1, "id": fit.ids}
        known = pd.DataFrame(who | {"class": np.where(fit.classes.event, *fit.classes.names)})
        return "latent-scores.csv", PatientLevel(known.join(fit.scores.reset_index(drop=True)))


def who_columns(table: pd.DataFrame) -> list[GridColumn]:
    """The row and, if the file has one, the identifier."""
    row = GridColumn("row", "Row", str, width=80, help="Counted from 1 under the file's header.")
    return [row, GridColumn("id", "ID", width=110)] if table["id"].notna().any() else [row]


def _anomalies(fit: LatentFeatures) -> Component:
    table = fit.anomalies
    both = np.where(table["alone"], "Wrong side, and isolated", "Wrong side of y1")
    table = table.assign(why=np.where(table["wrong_side"], both, "Isolated"))
    shown = [
        *who_columns(table),
        GridColumn("class", "True class"),
        GridColumn("y1", "y1", wording.value),
        GridColumn("distance", "Past the cut-off by", wording.value),
        GridColumn("why", "Why listed", width=230),
    ]
    return card(
        "Anomalous patients (training)",
        f"On the wrong side of y1, farthest first: {text.count(fit.training_errors)} of "
        f"{text.count(len(fit.scores))}. Then come those cut off from the rest of their class. "
        "Their records may be worth a look; none is removed.",
        grid("latent-anomalies", table, shown, empty="No patient is anomalous."),
        actions=[patients_button("latent-anomalies-csv")],
    )


def _estimate(fit: LatentFeatures, pin: Component) -> Component:
    reading = f"Every formula votes by its side. A large total points to “{fit.classes.names[0]}”."
    if fit.estimate_cut:
        reading += f" The cut-off is {wording.value(fit.estimate_cut.threshold)}."
    return card(
        "All formulas together (generalized estimate)",
        reading,
        graph(plots.estimate(fit), "Generalized estimate by class", pin=pin),
        html.P("Training patients: even noise separates here. See Validation.", className="muted"),
        actions=[patients_button("latent-scores-csv", "values")],
    )


def _compactness(fit: LatentFeatures) -> Component:
    names = (*fit.classes.names, "Overall")
    return card(
        "How each class hangs together (compactness)",
        "1 if its training patients form one cloud in the plane of y1 and y2; near 0 if scattered.",
        tiles(*(tile(n, text.number(c)) for n, c in zip(names, fit.compactness, strict=True))),
    )

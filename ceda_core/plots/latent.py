"""Figures of latent features."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from ceda_core.analysis.latent.features import LatentFeatures
from ceda_core.analysis.latent.validation import FOLDS, REPEATS, CrossValidation
from ceda_core.plots import theme
from ceda_core.recipe.formula import Formula
from ceda_core.responses.classes import Classes

MOST_POINTS = 1_500
"""Of each class. A browser draws more only slowly."""
MOST_BARS = 10
_DASHED = {"color": theme.INK, "dash": "dash", "width": 1}


def _each_class(classes: Classes) -> Iterator[tuple[str, NDArray[np.intp], str, str]]:
    """Name, patients, colour and symbol. The event class comes last, so that it is on top."""
    event, other = (theme.HIGHER, theme.LOWER) if classes.adverse else theme.SERIES[:2]
    names = [theme.wrap(name, 60, 1) for name in classes.names]
    yield names[1], np.flatnonzero(~classes.event), other, "circle"
    yield names[0], np.flatnonzero(classes.event), event, "triangle-up"


def _axis(formula: Formula) -> dict[str, Any]:
    return {"title": {"text": theme.wrap(formula.title, 44, 2)}}


def plane(result: LatentFeatures) -> go.Figure:
    """Patients by y1 and y2, with both cut-offs. With one formula, each class has a line."""
    first, second = result.formulas[0], (*result.formulas, None)[1]
    figure = theme.figure(
        440 if second else 220,
        margin={"l": 84 if second else 10, "t": 42, "b": 64},
        xaxis=_axis(first),
        yaxis=_axis(second) if second else {"visible": False, "range": [-0.6, 1.6]},
        legend={"traceorder": "reversed"},
    )
    rng = np.random.default_rng(0)
    for line, (name, patients, colour, symbol) in enumerate(_each_class(result.classes)):
        if len(patients) > MOST_POINTS:
            name += f" ({MOST_POINTS:,} of {len(patients):,})"
            patients = rng.choice(patients, MOST_POINTS, replace=False)
        scores = result.scores.iloc[patients]
        figure.add_scatter(
            x=scores["y1"].to_numpy(),
            y=scores["y2"].to_numpy() if second else np.full(len(scores), line),
            customdata=scores.index.to_numpy(np.int32) + 1,
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 7, "opacity": 0.6},
            hovertemplate="<b>Row %{customdata}</b><br>y1 = %{x:.4g}"
            + ("<br>y2 = %{y:.4g}" if second else "")
            + "<extra></extra>",
        )
    figure.add_vline(first.chain.threshold, line=_DASHED)
    if second:
        figure.add_hline(second.chain.threshold, line=_DASHED | {"dash": "dot"})
    return figure


def estimate(result: LatentFeatures) -> go.Figure:
    """How the generalized estimate is spread in each class, with its cut-off."""
    values = result.scores["R"].to_numpy()
    edges = np.histogram_bin_edges(values, 30)
    figure = theme.figure(
        260,
        barmode="group",
        xaxis={"title": {"text": "Generalized estimate (R)"}},
        yaxis={"title": {"text": "Share of the class"}, "tickformat": ".0%"},
        legend={"traceorder": "reversed"},
    )
    for name, patients, colour, _ in _each_class(result.classes):
        counts = np.histogram(values[patients], edges)[0]
        figure.add_bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=counts / len(patients),
            customdata=counts,
            name=name,
            marker={"color": colour},
            hovertemplate="Patients: %{customdata:,}<extra></extra>",
        )
    if result.estimate_cut:
        figure.add_vline(result.estimate_cut.threshold, line=_DASHED)
    return figure


def stability(validation: CrossValidation, formula: Formula) -> go.Figure:
    """In how many folds each feature entered y1. Those of `formula` are marked."""
    folds, table = FOLDS * REPEATS, validation.stability
    own = table["label"].isin([given.label for given in formula.inputs])
    shown = own | (np.arange(len(table)) < MOST_BARS)
    labels = [
        theme.wrap(label, 32, 1) + (" ✓" if used else "")
        for label, used in zip(table["label"][shown], own[shown], strict=True)
    ]
    figure = theme.figure(
        70 + 24 * len(labels),
        xaxis={"title": {"text": f"Folds, of {folds}"}, "range": [0, folds]},
        yaxis=theme.named_axis(labels, downwards=True, ticklabelstandoff=6),
    )
    figure.add_bar(
        x=table["folds"][shown].to_numpy(),
        y=np.arange(len(labels)),
        orientation="h",
        marker={"color": [theme.ACCENT if used else theme.NEUTRAL for used in own[shown]]},
        hovertemplate="Folds: %{x}<extra></extra>",
    )
    return figure

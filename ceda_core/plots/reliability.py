"""Simulated distributions beside an observed value."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from ceda_core.analysis.factors.noise import NoiseCheck
from ceda_core.plots import theme
from ceda_core.stats.counting.entropy import Floats
from ceda_core.stats.inference.overlap import Overlap

BINS = 70


def overlap_figure(overlap: Overlap, direction: str = "mix") -> go.Figure:
    """A group's row entropy under the alternative and the null."""
    colour = theme.ACCENT if direction == "mix" else theme.DIRECTION_COLOURS[direction]
    series = {
        "If the group were like everyone (null)": (overlap.null, theme.NEUTRAL),
        "If it is as observed (alternative)": (overlap.alternative, colour),
    }
    return _histograms(series, overlap.observed, "Uncertainty in the group (row CE)")


def noise_figure(check: NoiseCheck) -> go.Figure:
    """A set's CE against shuffled responses, and against random stand-ins for its last member."""
    null = "Response drawn from the covariates alone" if check.adjusted else "Response shuffled"
    series = {
        null: (check.shuffled, theme.NEUTRAL),
        f"Random feature in place of {theme.wrap(check.labels[-1], 40, 1)}": (
            check.random,
            theme.ACCENT,
        ),
    }
    return _histograms(series, check.ce, "Uncertainty left (CE)")


def _histograms(series: Mapping[str, tuple[Floats, str]], observed: float, title: str) -> go.Figure:
    everything = np.concatenate([[observed], *(values for values, _ in series.values())])
    edges = np.linspace(everything.min() - 1e-6, everything.max() + 1e-6, BINS + 1)
    figure = theme.figure(
        280,
        barmode="overlay",
        bargap=0.05,
        legend={"y": 1.1},
        xaxis={"title": {"text": title}},
        yaxis={"title": {"text": "Simulations"}},
    )
    for name, (values, colour) in series.items():
        figure.add_bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=np.histogram(values, edges)[0],
            name=name,
            marker={"color": colour, "opacity": 0.65},
            hovertemplate="%{y} simulations near %{x:.4f}",
        )
    figure.add_shape(theme.rule(x=observed))
    return figure.add_annotation(theme.above(observed, "Observed"))

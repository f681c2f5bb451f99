"""Figures about follow-up and censoring."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.survival.censoring import CensoringTable
from ceda_core.analysis.survival.endings import FollowUp
from ceda_core.analysis.survival.sensitivity import Sensitivity
from ceda_core.plots import theme
from ceda_core.plots.curves import time_title

_ENDS = {
    "event": ("Event", theme.ACCENT),
    "competing": ("Competing event", theme.SERIES[1]),
    "censored": ("Censored", theme.NEUTRAL),
}


def times_histogram(result: FollowUp) -> go.Figure:
    """One panel for each way that follow-up ends, on one time axis."""
    table, response = result.table, result.response
    ends = [end for end in _ENDS if table[end].any()]
    figure = theme.figure(
        80 + 130 * len(ends),
        margin={"t": 24},
        bargap=0.06,
        showlegend=False,
        xaxis={"title": {"text": time_title(response.unit)}},
    )
    spans = [f"{a:,.10g} to {b:,.10g}" for a, b in zip(table["start"], table["end"], strict=True)]
    unweighted = ", unweighted" * bool(np.ptp(response.counts))
    for at, end in enumerate(reversed(ends)):
        name, colour = _ENDS[end]
        axis = str(at + 1) if at else ""
        figure.add_bar(
            x=((table["start"] + table["end"]) / 2).tolist(),
            y=table[end].tolist(),
            marker_color=colour,
            customdata=spans,
            hovertemplate=f"<b>{name}</b><br>%{{y:,}} patients, %{{customdata}}",
            yaxis=f"y{axis}",
        )
        title = f"{name}<br>({text.count(table[end].sum())}{unweighted})"
        domain = [at / len(ends), (at + 0.9) / len(ends)]
        figure.update_layout({f"yaxis{axis}": {"domain": domain, "title": {"text": title}}})
    for cut in response.cuts:
        figure.add_shape(theme.rule(x=cut))
    return figure.add_annotation(theme.above(response.horizon, "Horizon"))


def _heatmap(
    shares: np.ndarray, texts: list[list[str]], rows: list[str], columns: list[str], row_height: int
) -> go.Figure:
    figure = theme.figure(
        90 + row_height * len(rows),
        xaxis=theme.named_axis(columns, side="top", tickangle=0, fixedrange=True),
        yaxis=theme.named_axis(rows, downwards=True, fixedrange=True, ticklabelstandoff=6),
    )
    return figure.add_heatmap(
        z=shares.tolist(),
        zmin=0,
        # The darkest shade stays light enough for dark text.
        zmax=1.9 * shares.max(),
        text=[list(map(theme.escape, row)) for row in texts],
        hoverinfo="skip",
        colorscale=theme.AMOUNT_SCALE,
        **theme.cells(),
    )


def redistribution_heatmap(result: FollowUp) -> go.Figure:
    """The weights of a few patients, whatever the size of the cohort."""
    shares = result.weights.to_numpy()
    names = [
        theme.escape(f"{_ENDS[ended][0]} at {result.response.about(time)}")
        for time, ended in zip(result.examples["time"], result.examples["ended"], strict=True)
    ]
    seen = result.examples["ended"] != "censored"
    figure = _heatmap(
        shares,
        [[text.percent(share, 0) if share > 1e-9 else "" for share in row] for row in shares],
        [f"<b>{name}</b>" if bold else name for name, bold in zip(names, seen, strict=True)],
        [theme.wrap(name, max(8, 90 // shares.shape[1])) for name in result.weights.columns],
        26,
    )
    return figure.update_xaxes(title_text="Where the patient counts: the time of the event")


def _with_ce(names: pd.Index, entropies: pd.DataFrame, width: int) -> list[str]:
    rescaled = entropies["rescaled_ce"].reindex(names)
    return [
        f"{theme.wrap(name, width)}<br>rescaled CE {text.number(ce)}"
        for name, ce in rescaled.items()
    ]


def censoring_heatmap(result: CensoringTable) -> go.Figure:
    """The censoring-by-event-time table, with each row's and column's rescaled CE."""
    table = result.table.loc[result.rows.index, result.columns.index]
    counts = table.to_numpy()
    figure = _heatmap(
        counts,
        [list(map(text.count, row)) for row in counts],
        _with_ce(table.index, result.rows, 34),
        _with_ce(table.columns, result.columns, max(8, 90 // counts.shape[1])),
        50,
    )
    return figure.update_layout(xaxis_title_text="Event time", yaxis_title_text="Censoring time")


def censoring_distributions(result: CensoringTable) -> go.Figure:
    """The simulated rescaled CEs of each row and column: quartiles, and 95% between whiskers."""
    names = [f"Censoring: {name}" for name in result.rows.index]
    names += [f"Event: {name}" for name in result.columns.index]
    both = pd.concat([result.rows, result.columns])
    figure = theme.figure(
        100 + 38 * len(names),
        boxmode="group",
        xaxis={"title": {"text": "Rescaled CE in simulations"}},
        yaxis=theme.named_axis([theme.wrap(name, 50, 1) for name in names], downwards=True),
    )
    series = {
        "alternative": ("As in the table (alternative)", theme.ACCENT),
        "null": ("Like the margin (null)", theme.NEUTRAL),
    }
    marks = {"lowerfence": 0.025, "q1": 0.25, "median": 0.5, "q3": 0.75, "upperfence": 0.975}
    for column, (name, colour) in series.items():
        draws = np.stack(both[column].tolist())
        figure.add_box(
            y=list(range(len(names))),
            orientation="h",
            name=name,
            marker_color=colour,
            line_width=1.5,
            hoverinfo="skip",
            **{mark: np.quantile(draws, at, axis=1).tolist() for mark, at in marks.items()},
        )
    return figure.add_shape(theme.rule(x=1))


def sensitivity_figure(result: Sensitivity) -> go.Figure:
    """For each group and for the rest, the risk at every tau; the large mark is at tau 0."""
    table = result.table
    names = [" + ".join(conditions) for conditions in table["conditions"]]
    figure = theme.figure(
        100 + 52 * len(names),
        showlegend=False,
        xaxis={
            "title": {"text": f"Risk of {theme.wrap(result.risk_label, 60, 1)}"},
            "tickformat": ".0%",
            "rangemode": "tozero",
        },
        yaxis=theme.named_axis([theme.wrap(name, 46, 2) for name in names], downwards=True),
    )
    for at, row in enumerate(table.to_dict("records")):
        for column, shift, who in (("risks", -0.15, names[at]), ("rest_risks", 0.15, "The rest")):
            own = column == "risks"
            colour = theme.DIRECTION_COLOURS[row["direction"]] if own else theme.NEUTRAL
            symbol = theme.DIRECTION_SYMBOLS[row["direction"]] if own else "circle"
            figure.add_scatter(
                x=row[column],
                y=[at + shift] * len(result.taus),
                mode="lines+markers",
                line={"color": colour},
                marker={
                    "symbol": ["circle" if tau else symbol for tau in result.taus],
                    "size": [5 if tau else 12 for tau in result.taus],
                    "opacity": 1,
                    "line": {"width": 0},
                },
                hovertext=[
                    theme.hover([who, f"{text.percent(risk)} at tau {text.number(tau, 2)}"])
                    for risk, tau in zip(row[column], result.taus, strict=True)
                ],
                hoverinfo="text",
                cliponaxis=False,
            )
    return figure

"""One arm against the control in some groups of patients, as a table with a forest in it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.treatment.overall import Terms
from ceda_core.plots import theme
from ceda_core.plots.forest import effects_around, ratio_forest

MOST_FEATURES = 40
"""A forest plot shows the first so many."""
_TICKS = (0.05, 0.2, 0.5, 1, 2, 5, 20)
_HEADING = 14
"""The most letters in the name of an arm above its counts."""
_ROW, _TOP, _BOTTOM = 22, 44, 92


class Line(NamedTuple):
    """A row of the figure: a heading, or a group with its figures."""

    name: str
    row: Any = None
    bold: bool = False
    last: str = ""
    """What stands in the last column."""
    inner: bool = False
    """Whether it belongs to the line above."""


def subgroups_forest(
    terms: Terms, overall: Any, levels: pd.DataFrame, *, p_values: bool = True
) -> go.Figure:
    """The forest plot of a trial's paper, from one row of `overall` and that arm's `forest`."""
    levels, tested = levels[levels["arm"] == overall["arm"]], terms.scale.tested
    features = [rows.to_dict("records") for _, rows in levels.groupby("feature", sort=False)]
    lines, kind = [Line("Overall", overall, bold=True)], None
    for rows in features[:MOST_FEATURES]:
        first = rows[0]
        if first["prespecified"] != kind and levels["prespecified"].any():
            kind = first["prespecified"]
            lines.append(Line("PRESPECIFIED" if kind else "NOT PRESPECIFIED"))
        lines.append(Line(first["label"], bold=True, last=text.p_value(first["p_adjusted"])))
        lines += [Line(row["level"], row, inner=True) for row in rows]
    if len(features) > MOST_FEATURES:
        lines.append(Line(f"and {text.counted(len(features) - MOST_FEATURES, 'more feature')}"))
    last = f"Interaction\n{text.p_heading()} (Holm)" if p_values else None
    figure = _table(terms, overall["arm"], lines, tested, text.capitalised(terms.model_scale), last)
    if text.defined(terms.scale.additive(overall[tested])):
        dotted = {"color": theme.NEUTRAL, "width": 1, "dash": "dot"}
        figure.add_shape(theme.rule(x=overall[tested]), line=dotted)
    return figure


def bands_forest(terms: Terms, overall: Any, bands: pd.DataFrame) -> go.Figure:
    """The absolute difference in each band of baseline risk, which stands beside its name."""
    lines = [
        Line(f"{row['band']} ({terms.measure.value(row['predicted'], 0)})", row)
        for row in bands[bands["arm"] == overall["arm"]].to_dict("records")
    ]
    lines = [*lines, Line("Overall", overall, bold=True)]
    lines = [line._replace(last=terms.ratio(line.row)) for line in lines]
    last = f"{terms.scale.heading}\n(95% interval)" if terms.scale.multiplies else None
    return _table(
        terms, overall["arm"], lines, "difference", f"Difference in {terms.measure.noun}", last
    )


def found_forest(terms: Terms, overall: Any, groups: pd.DataFrame) -> go.Figure:
    """The effects to expect in some confirmed groups, with the observed ones as rings."""
    rows = groups[groups["arm"] == overall["arm"]].to_dict("records")
    own = {f"expected_ratio{end}": overall[f"ratio{end}"] for end in ("", "_low", "_high")}
    lines = [Line("Overall", {**overall, **own}, bold=True)]
    for row in rows:
        first, *more = row["conditions"]
        lines += [Line(first, row, last=text.roughly(row["returns"]))]
        lines += [Line(f"and {condition}", inner=True) for condition in more]
    what = f"Expected {terms.scale.name}"
    figure = _table(terms, overall["arm"], lines, "expected_ratio", what, "Returns in\nsamples")
    seen = [(at, line.row["ratio"]) for at, line in enumerate(lines) if line.row and at]
    places, ratios = zip(*seen, strict=True) if seen else ((), ())
    ring = {"size": 7, "symbol": "circle-open", "color": theme.NEUTRAL}
    return figure.add_scatter(x=ratios, y=places, mode="markers", marker=ring, hoverinfo="skip")


def _table(
    terms: Terms, arm: str, lines: Sequence[Line], of: str, what: str, last: str | None
) -> go.Figure:
    """Names and counts stand left of the forest, and right of it the figures `of` one column."""
    ends = [f"{of}{end}" for end in ("", "_low", "_high")]
    values = np.array([[line.row[name] if line.row else np.nan for name in ends] for line in lines])
    multiplies = terms.scale.multiplies and of != "difference"
    write = text.ratio if multiplies else terms.gap
    names = [line.name for line in lines]
    notes = [write(*own) if line.row else "" for line, own in zip(lines, values, strict=True)]
    figure = _forest(values, names, notes, multiplies, terms.measure.tickformat)
    side, (start, end) = terms.measure.side, figure.layout.xaxis.range
    below = {"x": start / (start - end), "y": 0, "xref": "paper", "yref": "paper", "yshift": -22}
    for words, anchor in (f"← {side(False)}", "right"), (f"{side(True)} →", "left"):
        shown = theme.wrap(words, 30, 1)
        away = {"xanchor": anchor, "xshift": 4 if anchor == "left" else -4, "yanchor": "top"}
        figure.add_annotation(text=shown, showarrow=False, **below, **away)
    versus = f"{terms.name(arm)} against {terms.name(terms.control)}"
    outcome = theme.wrap(terms.measure.label, 60, 1)
    counted = "".join(f"<br>{name.capitalize()}: {outcome}" for name in terms.measure.tallied)
    figure.update_layout(
        xaxis_title={"text": f"{theme.wrap(versus, 80, 1)}{counted}", "standoff": 30},
        height=_TOP + _BOTTOM + _ROW * len(lines),
        yaxis_showticklabels=False,
        yaxis2_showticklabels=False,
    )

    def counts(side: str, name: str) -> tuple[str, list[str]]:
        cells = [terms.counts(line.row, side) if line.row else "" for line in lines]
        name = full if len(full := terms.name(name)) <= _HEADING else name
        heading = f"{theme.wrap(name, _HEADING, 1)}<br>{terms.measure.cell_key}"
        return heading, list(map(theme.escape, cells))

    labels = ["\u2003" * line.inner + theme.wrap(line.name, 34, 1) for line in lines]
    labels = [f"<b>{x}</b>" if line.bold else x for x, line in zip(labels, lines, strict=True)]
    left = [("", labels), counts("arm", arm), counts("control", terms.control)]
    right = [(f"{what}<br>(95% interval)", list(map(theme.escape, notes)))]
    if last:
        right.append((last.replace("\n", "<br>"), [theme.escape(line.last) for line in lines]))
    margins = {"l": _columns(figure, left, 0), "r": _columns(figure, right, 1)}
    return figure.update_layout(margin={"t": _TOP, "b": _BOTTOM, **margins})


def _forest(
    values: Any, names: Sequence[str], notes: Sequence[str], multiplies: bool, tickformat: str
) -> go.Figure:
    if multiplies:
        # One wide interval must not squeeze all the others.
        figure = ratio_forest(np.clip(values, 0.04, 25), names, notes, "")
        if np.ptp(figure.layout.xaxis.range) > 1.2:
            figure.update_xaxes(tickvals=_TICKS, ticktext=[f"{tick:g}" for tick in _TICKS])
        return figure
    _, low, high = values.T
    ends = np.array([np.nanmin([*low, 0]), np.nanmax([*high, 0])])
    ends += np.array([-0.05, 0.05]) * (np.ptp(ends) or 1)
    return effects_around(0, values, names, notes, {"tickformat": tickformat, "range": ends})


def _columns(figure: go.Figure, columns: Sequence[tuple[str, list[str]]], edge: int) -> int:
    """Put columns of escaped text beside the plot, each as an axis. Returns their width."""
    widths = [max(theme.room([title], 14), theme.room(cells, 13)) for title, cells in columns]
    start = 6 if edge else -sum(widths)
    for (title, cells), width in zip(columns, widths, strict=True):
        number = len(figure.data) + 1
        placed = {"anchor": "free", "position": edge, "shift": start, "automargin": False}
        figure.layout[f"yaxis{number}"] = theme.named_axis(
            cells, downwards=True, overlaying="y", side="right", showline=False, **placed
        ) | {"tickfont": {"size": 12}}
        figure.add_scatter(x=[np.nan], y=[0], yaxis=f"y{number}", hoverinfo="skip")
        at = {"x": edge, "y": 1, "xref": "paper", "yref": "paper", "xshift": start}
        look = {"xanchor": "left", "yanchor": "bottom", "align": "left", "font": {"size": 12}}
        figure.add_annotation(text=f"<b>{title}</b>", showarrow=False, **at, **look)
        start += width
    return sum(widths) + 6

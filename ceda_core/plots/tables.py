"""The contingency heatmap."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import logit

from ceda_core import text
from ceda_core.analysis.factors.tables import Contingency
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import standardised_rows
from ceda_core.measures import ODDS, Measure
from ceda_core.plots import theme
from ceda_core.plots.forest import risk_trace, signs

MAX_ROWS, MOST_CROSSED = 40, 10
ROW_HEIGHT = 38


def largest(rows: pd.DataFrame, most: int) -> np.ndarray:
    """The positions of the `most` rows with the most patients, in their own order."""
    return np.sort(np.argsort(-rows["n"].to_numpy(), kind="stable")[:most])


def contingency_heatmap(result: Contingency, shares: bool = False) -> go.Figure:
    """Counts or row shares, beside each row's size, CE and risk; the last row is all patients.

    Of a table with over `MAX_ROWS` rows, the largest are drawn and the figure says so.
    """
    shown = largest(result.rows, MAX_ROWS)
    rows, table = result.rows.iloc[shown], result.table.to_numpy(float)
    counts, measure = np.vstack([table[shown], table.sum(axis=0)]), result.measure
    weighted = table if result.weighted is None else result.weighted.to_numpy(float)
    weighted = np.vstack([weighted[shown], weighted.sum(axis=0)])
    names = [*(" · ".join(levels) for levels in rows["levels"]), "All patients"]
    has_risk = result.overall is not None
    heading = " · ".join(result.labels)
    if len(rows) < len(result.rows):
        heading += f" (the {len(rows)} largest of {len(result.rows):,} categories)"

    if result.adjusted_for:
        heading += f", adjusted for {result.adjusted_for}"

    odds = ODDS[0] in rows
    edge = 0.33 if result.adjusted_for or odds else 0.45 if has_risk else 0.74
    longest = max(len(word) for name in result.table.columns for word in name.split())
    width = max(8, 36 // len(result.table.columns), min(longest, 16))
    ticks = [theme.wrap(name, 26, 3) for name in names]
    figure = theme.figure(
        150 + (ROW_HEIGHT + 14 * any(tick.count("<br>") > 1 for tick in ticks)) * len(names),
        title={
            "text": theme.wrap(heading, 120, 1),
            "x": 0,
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 4},
        },
        title_font_size=13,
        margin={"t": 88},
        showlegend=False,
        yaxis=theme.named_axis(ticks, downwards=True, ticklabelstandoff=6, fixedrange=True),
        xaxis=theme.named_axis(
            [theme.wrap(name, width) for name in result.table.columns],
            side="top",
            domain=[0, edge],
            tickangle=0,
            fixedrange=True,
        ),
    )
    figure.add_trace(_cells(result, counts, weighted, names, shares))

    texts = {
        "Patients": [text.count(n) for n in counts.sum(axis=1)],
        "Row<br>CE": [text.number(ce, 4) for ce in (*rows["ce"], result.entropy)],
    }
    if result.adjusted_for:
        del texts["Row<br>CE"]
    if "observed_over_expected" in rows:
        ratios = (text.number(ratio, 2) for ratio in rows["observed_over_expected"])
        texts["Observed ÷<br>expected"] = [*ratios, "1.00"]
    texts_end = edge + (0.19 if result.adjusted_for or odds else 0.22) if has_risk else 1
    _add_text_columns(figure, "2", texts, (edge, texts_end))
    if result.overall is not None:
        whole = result.overall
        risks = pd.concat([rows, pd.DataFrame(risk_columns(whole))])
        title = f"{theme.wrap(measure.title, 20, 2)}<br>(95% interval)"
        columns = {title: [_estimate(measure, row) for row in risks.itertuples()]}
        risks = pd.concat([standardised_rows(rows), risks.iloc[-1:]])
        held = "Adjusted " * bool(result.adjusted_for)
        if odds:
            title = f"{text.capitalised(held + 'odds ratio')}<br>against the rest"
            ratios = (text.ratio(*row) for row in rows[list(ODDS)].to_numpy())
            columns[title] = [*(theme.escape(r).replace(" (", "<br>(") for r in ratios), " "]
        elif held:
            title = f"Adjusted {measure.noun}<br>(95% interval)"
            columns[title] = [_estimate(measure, row) for row in risks.itertuples()]
        _add_text_columns(figure, "3", columns, (texts_end, 0.88))
        directions = [*signs(risks.iloc[:-1], whole.risk[0]), "mix"]
        trace = risk_trace(risks, directions, [theme.hover([name]) for name in names], measure)
        figure.add_trace(trace.update(xaxis="x4"))
        axis = {
            "domain": [0.89, 1],
            "anchor": "y",
            "tickformat": measure.tickformat,
            "nticks": 3,
            "tickangle": 0,
        }
        figure.update_layout(xaxis4={**axis, "rangemode": measure.rangemode})
        if text.defined(whole.risk[0]):
            figure.add_shape(theme.rule(x=whole.risk[0], axis="x4"))
    return figure


def _estimate(measure: Measure, row: Any, decimals: int = 1) -> str:
    """On two lines, so that the column stays narrow enough for a tablet."""
    value = theme.escape(measure.value(row.risk, decimals, at_least=row.at_least))
    interval = theme.escape(measure.interval(row.risk_low, row.risk_high, decimals))
    return f"<b>{value}</b><br>{interval}" if text.defined(row.risk) else value


def _shading(distance: np.ndarray, scale: Any = theme.RISK_SCALE) -> dict[str, Any]:
    """A heatmap's colours for distances in log odds. The strongest stays light enough for text."""
    distance = distance.clip(-2, 2)
    reach = 1.9 * max(np.nanmax(np.abs(distance)), 0.7)
    return {
        "z": np.where(np.isnan(distance), None, distance).tolist(),  # type: ignore[call-overload]
        "zmin": -reach if scale is theme.RISK_SCALE else 0,
        "zmax": reach,
        "colorscale": scale,
        **theme.cells(),
    }


def crossed_figure(result: Contingency) -> go.Figure | None:
    """Two features as a grid of their estimates; None for other sets, or for too many levels."""
    if len(result.features) != 2 or result.overall is None:
        return None
    rows, measure, overall = standardised_rows(result.rows), result.measure, result.overall.risk[0]
    down, across = result.levels
    if max(len(down), len(across)) > MOST_CROSSED:
        return None
    shape, crowded = (len(down), len(across)), len(across) > 7
    distance, texts = np.full(shape, np.nan), np.full(shape, "", object)
    rows = rows.dropna(subset="risk")
    row: Any
    for row, sign in zip(rows.itertuples(), signs(rows, overall), strict=True):
        first, second = row.levels
        at = down.index(first), across.index(second)
        # A few patients are drawn towards everyone, or they would take all the colour.
        shrunk = (row.n * row.risk + 10 * overall) / (row.n + 10)
        distance[at] = measure.scaled(shrunk) - measure.scaled(overall)
        mark = theme.mark(sign)
        estimate = _estimate(measure, row, 0 if crowded else 1).replace("at least ", "≥")
        texts[at] = f"{mark}{estimate}<br>{text.counted(row.n, 'patient')}"
    held = f", adjusted for {result.adjusted_for}" * bool(result.adjusted_for)
    names = [{"text": theme.wrap(label, 40, 2)} for label in result.labels]
    figure = theme.figure(
        120 + (48 if crowded else 62) * len(down),
        title={"text": theme.wrap(measure.title + held, 120, 1), "x": 0, "y": 1, "yanchor": "top"},
        title_font_size=13,
        title_pad_t=4,
        margin={"t": 84},
        yaxis=theme.named_axis([theme.wrap(x, 26) for x in down], downwards=True, title=names[0]),
        xaxis=theme.named_axis(
            [theme.wrap(x, 100 // len(across), 2) for x in across], side="top", title=names[1]
        ),
    )
    looks = _shading(distance) | theme.cells(10 if crowded else 13)
    return figure.add_heatmap(**looks, text=texts.tolist(), hoverinfo="skip")


def _cells(
    result: Contingency, counts: np.ndarray, weighted: np.ndarray, rows: list[str], shares: bool
) -> go.Heatmap:
    """Shaded by each cell's odds against those of all patients, whose row is the last."""
    sizes, columns = weighted.sum(axis=1, keepdims=True), list(result.table.columns)
    share = weighted / sizes
    # Ten more patients like everyone keep a small row from taking all the colour.
    steady = logit(np.clip((weighted + 10 * share[-1]) / (sizes + 10), 1e-9, 1 - 1e-9))
    distance = steady - steady[-1]
    shading = _shading(distance.clip(0), theme.AMOUNT_SCALE)
    if result.sides is not None:
        shading = _shading(distance * result.sides)
    texts = np.vectorize(text.percent)(share) if shares else np.vectorize(text.count)(counts)
    hovers = [
        [
            theme.hover([row, column, f"{text.count(count)} ({text.percent(part)} of the row)"])
            for column, count, part in zip(columns, counts[i], share[i], strict=True)
        ]
        for i, row in enumerate(rows)
    ]
    labels = [[theme.escape(sentence) for sentence in row] for row in texts]
    return go.Heatmap(**shading, text=labels, hovertext=hovers, hoverinfo="text")


def _add_text_columns(
    figure: go.Figure, axis: str, columns: dict[str, list[str]], domain: tuple[float, float]
) -> None:
    for position, texts in enumerate(columns.values()):
        figure.add_scatter(
            x=[position] * len(texts),
            y=list(range(len(texts))),
            text=texts,
            mode="text",
            hoverinfo="skip",
            cliponaxis=False,
            xaxis=f"x{axis}",
        )
    layout = theme.named_axis(
        list(columns), side="top", domain=domain, anchor="y", tickangle=0, fixedrange=True
    )
    figure.update_layout({f"xaxis{axis}": layout})

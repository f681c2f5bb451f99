"""The contingency heatmap."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.analysis.factors.tables import Contingency
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.standardising import standardised_rows
from ceda_core.measures import Measure
from ceda_core.plots import theme
from ceda_core.plots.forest import risk_trace, signs

MAX_ROWS = 40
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
    counts = np.vstack([table[shown], table.sum(axis=0)])
    names = [*(" · ".join(levels) for levels in rows["levels"]), "All patients"]
    has_risk = result.overall is not None
    heading = " · ".join(result.labels)
    if len(rows) < len(result.rows):
        heading += f" (the {len(rows)} largest of {len(result.rows):,} categories)"

    if result.adjusted_for:
        heading += f", adjusted for {result.adjusted_for}"

    edge = 0.33 if result.adjusted_for else 0.45 if has_risk else 0.74
    width = max(8, 36 // len(result.table.columns))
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
    figure.add_trace(_cells(counts, names, list(result.table.columns), shares))

    texts = {
        "Patients": [text.count(n) for n in counts.sum(axis=1)],
        "Row<br>CE": [text.number(ce, 4) for ce in (*rows["ce"], result.entropy)],
    }
    if result.adjusted_for:
        del texts["Row<br>CE"]
        ratios = (text.number(ratio, 2) for ratio in rows["observed_over_expected"])
        texts["Observed ÷<br>expected"] = [*ratios, "1.00"]
    texts_end = edge + (0.19 if result.adjusted_for else 0.22) if has_risk else 1
    _add_text_columns(figure, "2", texts, (edge, texts_end))
    if result.overall is not None:
        whole = result.overall
        risks = pd.concat([rows, pd.DataFrame(risk_columns(whole))])
        title = f"{theme.wrap(f'Risk of {result.risk_label}', 20, 2)}<br>(95% interval)"
        columns = {title: list(map(_risk, risks.itertuples()))}
        if result.adjusted_for:
            risks = pd.concat([standardised_rows(rows), risks.iloc[-1:]])
            columns["Adjusted risk<br>(95% interval)"] = list(map(_risk, risks.itertuples()))
        _add_text_columns(figure, "3", columns, (texts_end, 0.88))
        directions = [*signs(risks.iloc[:-1], whole.risk[0]), "mix"]
        trace = risk_trace(
            risks, directions, [theme.hover([name]) for name in names], Measure(result.risk_label)
        )
        figure.add_trace(trace.update(xaxis="x4"))
        axis = {
            "domain": [0.89, 1],
            "anchor": "y",
            "tickformat": ".0%",
            "nticks": 3,
            "tickangle": 0,
        }
        figure.update_layout(xaxis4={**axis, "rangemode": "tozero"})
        if text.defined(whole.risk[0]):
            figure.add_shape(theme.rule(x=whole.risk[0], axis="x4"))
    return figure


def _risk(row: Any) -> str:
    """On two lines, so that the column stays narrow enough for a tablet."""
    share = theme.escape(text.percent(row.risk, at_least=row.at_least))
    interval = theme.escape(text.interval(row.risk_low, row.risk_high))
    return f"<b>{share}</b><br>{interval}" if text.defined(row.risk) else share


def _cells(counts: np.ndarray, rows: list[str], columns: list[str], shares: bool) -> go.Heatmap:
    share = counts / counts.sum(axis=1, keepdims=True)
    shade = (share if shares else counts).copy()
    shade[-1] = 0  # Shading the totals would wash out the rows.
    texts = np.vectorize(text.percent)(share) if shares else np.vectorize(text.count)(counts)
    hovers = [
        [
            theme.hover([row, column, f"{text.count(count)} ({text.percent(part)} of the row)"])
            for column, count, part in zip(columns, counts[i], share[i], strict=True)
        ]
        for i, row in enumerate(rows)
    ]
    return go.Heatmap(
        z=shade.tolist(),
        zmin=0,
        # The darkest shade stays light enough for dark text.
        zmax=1.9 * shade.max(),
        text=[[theme.escape(sentence) for sentence in row] for row in texts],
        texttemplate="%{text}",
        textfont={"size": 13, "color": theme.INK},
        hovertext=hovers,
        hoverinfo="text",
        colorscale=theme.AMOUNT_SCALE,
        showscale=False,
        xgap=2,
        ygap=2,
    )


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

"""A regression's ratios with their intervals."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.plots import theme
from ceda_core.plots.forest import interval_trace

_TICKS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20, 50, 100)


def ratio_text(ratio: float, low: float, high: float) -> str:
    """Like "1.56 (1.31 to 1.85)"."""
    if not text.defined(ratio):
        return text.UNDEFINED
    ratio_, low_, high_ = (
        "<0.01" if x < 0.005 else ">999" if x > 999 else text.number(x, 2)
        for x in (ratio, low, high)
    )
    return f"{ratio_} ({low_} to {high_})"


def _directions(terms: pd.DataFrame) -> list[str]:
    """ "+" or "-" where a term's interval leaves out 1, else "mix"."""
    return np.select([terms["low"] > 1, terms["high"] < 1], ["+", "-"], "mix").tolist()


def ratio_forest(terms: pd.DataFrame, ratio_name: str) -> go.Figure:
    """Estimable rows of `Regression.table`, on a logarithmic axis that ends at 0.01 and 100."""
    names = [f"{label}: {term}" for label, term in zip(terms["label"], terms["term"], strict=True)]
    texts = list(map(ratio_text, terms["ratio"], terms["low"], terms["high"]))
    ratio, low, high = (terms[c].clip(0.01, 100).to_numpy() for c in ("ratio", "low", "high"))
    directions = _directions(terms)
    figure = theme.figure(
        70 + 26 * len(names),
        showlegend=False,
        xaxis={
            "type": "log",
            "title": {"text": f"{ratio_name} (95% interval): above 1 is higher risk"},
            "tickvals": _TICKS,
            "range": [np.log10(min(low.min(), 0.7)) - 0.03, np.log10(max(high.max(), 1.6)) + 0.03],
        },
        yaxis=theme.named_axis([theme.wrap(name, 60, 1) for name in names], downwards=True),
        yaxis2=theme.named_axis(
            list(map(theme.escape, texts)), downwards=True, side="right", overlaying="y"
        ),
    )
    hovers = [theme.hover(lines) for lines in zip(names, texts, strict=True)]
    figure.add_trace(interval_trace(ratio, low, high, directions, hovers))
    # An axis is drawn only if a trace uses it.
    figure.add_scatter(x=[np.nan], y=[0], yaxis="y2", hoverinfo="skip")
    figure.add_shape(theme.rule(x=1))
    return figure

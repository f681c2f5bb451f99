"""The leading groups, each with its variants folded beneath it."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.groups import Groups

LISTED = 8


def folded_variants(found: Groups, top: pd.DataFrame) -> Component | None:
    """For the rows of `top_groups` that have any."""
    folds, measure = [], found.measure
    for row in top[top["variants"].map(len) > 0].to_dict("records"):
        variants = found.table.loc[list(row["variants"][:LISTED])].to_dict("records")
        lines = [
            f"{' + '.join(each['conditions'])}. Expect {measure.expected(each)}; "
            f"{text.counted(each['n'], 'patient')}."
            for each in variants
        ]
        if (more := len(row["variants"]) - LISTED) > 0:
            lines.append(f"And {more:,} more, with weaker evidence.")
        name = f"{' + '.join(row['conditions'])} "
        side = measure.side(row["direction"] == "+")
        size = text.counted(len(row["variants"]), "variant")
        count = html.Span(f"({side}; {size})", className="muted")
        folds.append(html.Details([html.Summary([name, count]), html.Ul([*map(html.Li, lines)])]))
    title = html.Summary("Variants of the leading groups")
    return html.Details([title, *folds], className="variants") if folds else None

"""Sites or years in a funnel, and each finding from one to the next."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.sites import (
    FollowedFindings,
    SiteOutcomes,
    compare_sites,
    follow_findings,
    site_columns,
)
from ceda_core.errors import CedaError
from ceda_core.plots.sites import following_forest, funnel_figure
from ceda_core.report.disclosure import noted
from components.kit.analyses.perspective_controls import chosen, kept, wide_select
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import group_options
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid, selected_key, selection
from components.kit.live.area import live, live_area
from components.kit.live.view import View

TITLE, BY, FINDINGS = "Sites and years", "sites-by", "sites-findings-grid"
_STANDING = {"+": "▲ Above", "-": "▼ Below", "": "Within"}


def applies(view: View) -> bool:
    """Whether the cohort has sites or years."""
    try:
        return bool(site_columns(view.whole))
    except CedaError:
        return False


def layout() -> list[Component]:
    """The section."""
    return [
        live_area("sites-picker"),
        card(
            "Observed against expected",
            "Each dot is a site or a year, set against what its own patients predict. Small ones "
            "stray further by chance, so only a dot beyond the solid lines stands out.",
            live_area("sites-funnel"),
            actions=[download_button("sites-funnel-csv")],
        ),
        card(
            "Do the findings hold in each?",
            "The leading factors and groups, compared within each site or year. Choose a row to "
            "draw it, and go by the test, not by which intervals happen to cross the line.",
            live_area("sites-findings"),
            live_area("sites-finding"),
            actions=[download_button("sites-findings-csv")],
        ),
    ]


def register(app: Dash) -> None:
    """Add the section's callbacks."""

    @live(app, "sites-picker", kept(BY))
    def picker(view: View, by: str | None) -> Component | None:
        if len(columns := site_columns(view.whole)) < 2:
            return None
        return wide_select(BY, "Compare by", columns, _by(view, by) or "")

    @live(app, "sites-funnel", chosen(BY))
    def funnel(view: View, by: str | None) -> list[Any]:
        result = _outcomes(view, by)
        return [
            notice([html.Strong(result.headline), " ", result.notes[0]]),
            graph(
                funnel_figure(result),
                f"Funnel plot by {result.label}",
                pin=_pin(view, "funnel", by),
            ),
            html.P(result.notes[1], className="muted"),
            _sites_grid(result),
        ]

    @live(app, "sites-findings", chosen(BY))
    def findings(view: View, by: str | None) -> list[Any]:
        result = _followed(view, by)
        return [notice(result.headline), _findings_grid(result) if len(result.table) else None]

    @live(app, "sites-finding", chosen(BY), selection(FINDINGS))
    def finding(view: View, by: str | None, rows: Any) -> list[Any] | None:
        try:
            result = _followed(view, by)
        except CedaError:
            return None  # The view above says why.
        if not (titles := result.table["finding"].tolist()):
            return None
        title = key[0] if (key := selected_key(rows)) and key[0] in titles else titles[0]
        return [
            html.H3(title),
            graph(
                following_forest(result, title),
                f"{title}, by {result.label}",
                pin=_pin(view, "sites", by, finding=title),
            ),
        ]

    @download(app, "sites-funnel-csv", kept(BY))
    def save_sites(view: View, by: str | None) -> tuple[str, Content]:
        return "sites.csv", summary(view, whole=True).parts(_outcomes(view, by).table, ["site"])

    @download(app, "sites-findings-csv", kept(BY))
    def save_findings(view: View, by: str | None) -> tuple[str, Content]:
        result = _followed(view, by)
        shown = summary(view, whole=True).uncounted(result.table)
        return "findings-by-site.csv", noted(shown, by=result.label, ratio_is=result.effect.name)


def _by(view: View, by: str | None) -> str | None:
    offered = site_columns(view.whole)
    return by if by in offered else next(iter(offered), None)


def _pin(view: View, figure: str, by: str | None, **options: str) -> Component:
    return pin_button(view, figure, whole=True, options={"by": _by(view, by), **options})


def _outcomes(view: View, by: str | None) -> SiteOutcomes:
    return view.result(compare_sites, scope="whole", by=_by(view, by))


def _followed(view: View, by: str | None) -> FollowedFindings:
    options = group_options(view.recipe)
    return view.result(follow_findings, scope="whole", by=_by(view, by), **options)


def _sites_grid(result: SiteOutcomes) -> Component:
    table = result.table.assign(standing=result.table["direction"].map(_STANDING))
    columns = [
        GridColumn("site", result.label, width=150),
        GridColumn("n", "Patients", text.count),
        GridColumn("observed", f"Observed {result.noun}", result.amount),
        GridColumn("expected", f"Expected {result.noun}", result.amount),
        GridColumn(result.figure, result.heading, result.value),
        GridColumn("standing", "Outer limits", tone="direction"),
    ]
    if result.figure != "observed_over_expected" and table["observed_over_expected"].count():
        ratio = GridColumn("observed_over_expected", "Ratio", lambda value: text.number(value, 2))
        columns.insert(-1, ratio)
    return grid(
        "sites-grid",
        table.sort_values(["p_value", result.figure], ascending=[True, False]),
        columns,
    )


def _findings_grid(result: FollowedFindings) -> Component:
    table, effect = result.table, result.effect
    rows = table.to_dict("records")
    shown = table.assign(
        overall=[effect.text(row["ratio"], row["ratio_low"], row["ratio_high"]) for row in rows],
        without=[
            f"{text.between(effect.value(row['least']), effect.value(row['most']))}: "
            f"{'holds' if row['holds'] else 'not always clear'}"
            for row in rows
        ],
        test=[f"{'Yes: ' * row['differs']}{text.p_value(row['p_value'])}" for row in rows],
    )
    columns = [
        GridColumn("finding", "Finding", width=320),
        GridColumn("ratio", f"{effect.name} (95% interval)", shown="overall", width=190),
        GridColumn("without", "With any one left out", width=210),
        GridColumn("p_value", "Differs? (p)", shown="test", help="Allowing for every finding"),
    ]
    return grid(FINDINGS, shown, columns, key=["finding"], selected=(rows[0]["finding"],))

"""Findings: what should I take away?"""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core.analysis.factors import Stated, stated_factors
from ceda_core.analysis.groups import confirmed_groups
from ceda_core.analysis.perspectives import perspectives
from ceda_core.plots.forest import groups_forest
from ceda_core.report import findings
from components.kit.analyses.findings import finding_card
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import group_options, order_notice, rank_options
from components.kit.analyses.variants import folded_variants
from components.kit.blocks import columns
from components.kit.feedback import link
from components.kit.graph import graph
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from components.kit.page import Page
from pages.findings import landing, shared, tour


def layout() -> Component:
    """Each finding is a view of its own, so the quick ones do not wait for the slow."""
    return html.Div(
        [
            *(live_area(f"findings-{name}") for name in ("arms", "overall", "factors", "groups")),
            columns(live_area("findings-differences"), live_area("findings-held")),
            live_area("findings-cautions"),
        ],
        className="findings",
    )


def _stated(view: View) -> Stated:
    return view.result(stated_factors, **rank_options(view.recipe))


def register(app: Dash) -> None:
    """Add the page's callbacks."""
    landing.register(app)
    shared.register(app)
    tour.register(app)

    @live(app, "findings-arms")
    def arms(view: View) -> Component | None:
        if view.recipe.treatment is None:
            return None
        told = view.result(findings.about_arms, **group_options(view.recipe))
        return html.Div(list(map(finding_card, told)), className="findings")

    @live(app, "findings-overall")
    def overall(view: View) -> Component:
        return finding_card(findings.overall(view.cohort, view.review.flow))

    @live(app, "findings-factors")
    def factors(view: View) -> Component:
        return finding_card(findings.factors(view.cohort, _stated(view)), order_notice(view))

    @live(app, "findings-groups")
    def groups(view: View) -> Component:
        if findings.obstacle(view.cohort):
            return finding_card(findings.no_groups(view.cohort))
        found = view.result(confirmed_groups, **group_options(view.recipe))
        top = view.result(findings.top_groups, **group_options(view.recipe))
        forest: list[Any] = []
        if len(top):
            figure = groups_forest(top, found.overall.risk[0], found.measure)
            pin = pin_button(view, "groups")
            drawn = graph(figure, "The leading groups", id="findings-forest", pin=pin)
            forest = [drawn, folded_variants(found, top)]
        return finding_card(findings.groups(found, top, _stated(view)), *forest)

    @live(app, "findings-differences")
    def differences(view: View) -> Component:
        _stated(view)  # The findings above get the processor first.
        found = None
        if not findings.obstacle(view.whole):
            found = view.result(perspectives, scope="whole", seed=view.recipe.search.seed)
        return finding_card(findings.differences(view.whole, found))

    @live(app, "findings-held")
    def held(view: View) -> Component:
        _stated(view)
        checked = view.result(findings.check_held_out, **group_options(view.recipe))
        return finding_card(findings.held_out(checked))

    @live(app, "findings-cautions")
    def cautions(view: View) -> list[Component]:
        onward = html.Div(link("Make a report", "/report"))
        return [finding_card(findings.cautions(view.cohort)), onward]


PAGE = Page(
    path="/findings",
    title="Findings",
    question="What should I take away?",
    icon="findings",
    layout=layout,
    register=register,
)

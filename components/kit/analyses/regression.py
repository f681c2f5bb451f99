"""A Cox, logistic or linear model beside the ranking. Each page that shows it gives it an id."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Dash, Input, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.regression import (
    BOTH,
    CEDA_ONLY,
    MODEL_ONLY,
    NEITHER,
    Comparison,
    Regression,
    compare,
    compare_parts,
    regress,
)
from ceda_core.plots.effects import terms_forest
from ceda_core.report.disclosure import noted
from components.kit.analyses.group_columns import event_columns
from components.kit.analyses.pins import pin_button
from components.kit.analyses.search import rank_options
from components.kit.blocks import card
from components.kit.download import Content, download, download_button, summary
from components.kit.feedback import notice
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View

IN_FOREST = 30
RATIOS_IN_CELL = 2


def layout(id: str = "regression") -> list[Component]:
    """The comparison, the model's terms, and the comparison in every sub-collection."""
    every = dmc.Switch(id=f"{id}-every", label="Compare in each", size="sm", checked=False)
    return [
        card(
            "Regression beside CEDA",
            "CEDA takes each feature alone, in any shape. The model takes each with others "
            "held equal. Disagreements are marked ≠.",
            live_area(f"{id}-beside"),
            actions=[download_button(f"{id}-beside-csv")],
        ),
        card(
            "The model's estimates",
            "The figure holds other features equal; the table also gives each feature alone "
            "(crude). The intervals do not allow for the number of terms.",
            live_area(f"{id}-terms"),
            actions=[download_button(f"{id}-terms-csv")],
        ),
        card(
            "Across sub-collections",
            "A ranking and a model for each sub-collection alone. A feature found in one and not "
            "in another need not act differently there.",
            live_area(f"{id}-parts"),
            actions=[every],
        ),
    ]


def register(app: Dash, id: str = "regression") -> None:
    """Add the callbacks of `layout(id)`."""

    @live(app, f"{id}-beside")
    def show_beside(view: View) -> list[Any]:
        return _beside(f"{id}-beside-grid", _comparison(view))

    @live(app, f"{id}-terms")
    def show_terms(view: View) -> list[Any]:
        return _terms(f"{id}-terms-grid", _model(view), pin_button(view, "ratios"))

    @live(app, f"{id}-parts", Input(f"{id}-every", "checked"))
    def show_parts(view: View, wanted: bool) -> Component | None:
        if not view.recipe.perspective:
            return html.P("Choose a perspective in the bar above first.", className="muted")
        return _parts(f"{id}-parts-grid", view) if wanted else None

    @download(app, f"{id}-beside-csv")
    def save_beside(view: View) -> tuple[str, Content]:
        return "regression-beside-ceda.csv", summary(view).uncounted(_comparison(view).table)

    @download(app, f"{id}-terms-csv")
    def save_terms(view: View) -> tuple[str, Content]:
        model = _model(view)
        shown = summary(view).uncounted(model.table)
        return "regression-terms.csv", noted(shown, ratio_is=model.ratio_name, held=model.holding)


def _comparison(view: View) -> Comparison:
    return view.result(compare, **rank_options(view.recipe))


def _model(view: View) -> Regression:
    return view.result(regress, seed=view.recipe.search.seed)


def _names(table: pd.DataFrame, agreement: str) -> str:
    return text.listing(table.loc[table["agreement"] == agreement, "label"].tolist())


def _ratios(model: Regression, terms: pd.DataFrame) -> str:
    """One feature's ratios in a line."""
    terms = terms[terms["ratio"].notna()]
    terms = terms if terms["marks_missing"].all() else terms[~terms["marks_missing"]]
    if len(terms) > RATIOS_IN_CELL:
        low, high = map(model.effect.value, (terms["ratio"].min(), terms["ratio"].max()))
        return f"{len(terms)} {model.effect.noun}s, from {low} to {high}"
    texts = map(model.effect.text, terms["ratio"], terms["low"], terms["high"])
    return "; ".join(
        f"{term}: {sentence}" for sentence, term in zip(texts, terms["term"], strict=True)
    )


def _beside(id: str, result: Comparison) -> list[Any]:
    model, table = result.regression, result.table
    verdicts = {
        BOTH: "Both",
        CEDA_ONLY: "≠ CEDA only",
        MODEL_ONLY: f"≠ {model.model} only",
        NEITHER: "Neither",
    }
    ratios = {name: _ratios(model, terms) for name, terms in model.table.groupby("feature")}
    reasons = ["" if model.problem else f": {reason}" for reason in table["reason"]]
    rows = table.assign(
        ratios=[
            ratios[name] if text.defined(p) else f"{text.UNDEFINED}{reason}"
            for name, p, reason in zip(table["feature"], table["p_value"], reasons, strict=True)
        ],
        verdict=[
            verdicts.get(agreement, "CEDA; no model" if role == "major" else "–")
            for agreement, role in zip(table["agreement"], table["role"], strict=True)
        ],
        drift=[
            f"{'No: ' * drifts}{text.p_value(p)}"
            for p, drifts in zip(table["ph_p_value"], table["drifts"], strict=True)
        ],
        p_text=[text.shuffled_p(p, result.least_p) for p in table["ceda_p_value"]],
    )
    columns = [
        GridColumn("label", "Feature", width=170),
        GridColumn("ce", "Uncertainty left (CE)", lambda ce: text.number(ce, 4), width=120),
        GridColumn("ceda_p_value", "p, CEDA", shown="p_text", width=90),
        GridColumn("ratios", f"{model.ratio_name} (95% interval)", width=260),
        GridColumn("p_value", f"p, {model.model}", text.p_value, width=95),
        GridColumn("verdict", "Found by", width=125),
    ]
    if table["ph_p_value"].count():
        help = "The proportional-hazards test. A small p-value means the ratio changes over time."
        columns.append(GridColumn("ph_p_value", "Constant ratio? (p)", shown="drift", help=help))
    if model.problem:
        lead = notice(f"The {model.model} model is not estimable. {model.problem}", tone="warning")
    else:
        lead = html.Ul([html.Li(line) for line in _reading(result)], className="regression-reading")
    return [lead, grid(id, rows, columns, page_size=12)]


def _reading(result: Comparison) -> list[Any]:
    model, table = result.regression, result.table
    lines: list[Any] = []

    def say(heading: str, names: str, meaning: str) -> None:
        if names:
            lines.append([html.Strong(f"{heading}: "), f"{names}. {meaning}"])

    say("Found by both", _names(table, BOTH), "")
    say(
        "CEDA only",
        _names(table, CEDA_ONLY),
        "Other features may carry the same information, or the effect is no straight line.",
    )
    say(
        f"{model.model} only",
        _names(table, MODEL_ONLY),
        "The effect shows once the others are held equal, or bins blur a gradual one.",
    )
    together = text.listing([" × ".join(labels) for labels in result.interactions], 4)
    say("Act together, CEDA finds", together, "The model has no term for that.")
    if not lines:
        lines.append("Neither method finds a feature that beats chance.")
    lines.append(
        f"To allow for the number of features, the model's p-value must be {result.level:.2g} or "
        "less. CEDA's already allows for the search."
    )
    if model.held is not None:
        lines.append([html.Strong("Smaller models: "), model.notes[0]])
    if table["ph_p_value"].count():
        drifting = text.listing(table.loc[table["drifts"], "label"].tolist())
        whole = text.defined(model.ph_p_value)
        test = f" (for the whole model, {text.p_is(model.ph_p_value)})" if whole else ""
        if drifting:
            say("Hazards are not proportional", drifting, f"Such a ratio is an average{test}.")
        else:
            say("Proportional hazards", f"no single ratio clearly changes over time{test}", "")
    return lines


def _terms(id: str, model: Regression, pin: Component) -> list[Any]:
    table = model.table
    kinds = {"crude_": "Crude", "adjusted_": f"Adjusted for {model.adjusted_for}"}
    kinds = {prefix: title for prefix, title in kinds.items() if f"{prefix}ratio" in table}
    if not model.problem:
        kinds[""] = model.holding
    if not any(table[f"{prefix}ratio"].count() for prefix in kinds):
        return [html.P("The model is not estimable, so it has no figures.", className="muted")]
    known = table[table["ratio"].notna()]
    clearest = known.nsmallest(IN_FOREST, "p_value").sort_index()
    counts = [text.counted(model.n, "patient"), *model.effect.measure.events(model.events)]
    size = f"{' and '.join(counts)}."
    cut = f"The {IN_FOREST} clearest of {len(known)} terms are drawn." * (len(known) > IN_FOREST)
    lead = f"{model.ratio_name}s with 95% intervals, from {size}"
    columns = [GridColumn("label", "Feature", width=140), GridColumn("term", "Term", width=220)]
    for prefix, title in kinds.items():
        figures = (table[prefix + name] for name in ("ratio", "low", "high"))
        table = table.assign(**{f"{prefix}text": list(map(model.effect.text, *figures))})
        columns.append(GridColumn(f"{prefix}ratio", title, shown=f"{prefix}text", width=170))
    if not model.problem:
        columns.append(GridColumn("p_value", "p-value", text.p_value, width=85))
        if len(known) < len(table):
            columns.append(GridColumn("reason", "Why not estimable", width=190))
    return [
        html.P(" ".join([lead, *model.notes, cut]), className="muted"),
        graph(terms_forest(clearest, model.effect), f"{model.ratio_name}s", pin=pin)
        if len(known)
        else None,
        grid(id, table, columns),
    ]


def _parts(id: str, view: View) -> Component:
    options = rank_options(view.recipe)
    result = view.result(
        compare_parts, scope="whole", perspective=view.recipe.perspective, **options
    )
    found = {
        BOTH: "Found by both",
        CEDA_ONLY: "≠ CEDA only",
        MODEL_ONLY: "≠ Model only",
    }
    rows: list[dict[str, Any]] = []
    for title, part in result.parts.items():
        model = part.regression
        row = {"title": title, "n": model.n, "events": model.events}
        row |= {key: _names(part.table, key) or "–" for key in found}
        if model.problem:
            majors = text.listing(part.table.loc[part.table["role"] == "major", "label"].tolist())
            row[CEDA_ONLY] = f"{majors} (no model to compare)" if majors else "–"
            row[MODEL_ONLY] = f"Not estimable. {model.problem}"
        rows.append(row)
    columns = [
        GridColumn("title", "Sub-collection", width=150),
        GridColumn("n", "Patients", text.count, width=90),
        *event_columns(view.whole.response.measure, width=85),
        *(GridColumn(key, title, width=210) for key, title in found.items()),
    ]
    table = pd.DataFrame(rows, columns=[column.name for column in columns])
    problems = [html.P(f"{t}: {why}", className="muted") for t, why in result.problems.items()]
    return html.Div([grid(id, table, columns), *problems], className="live-body")

"""The top of the page: how the formula does on patients that it has not seen."""

from typing import Any

from dash import Dash, html
from dash.development.base_component import Component

from ceda_core import text
from ceda_core.analysis.latent import FOLDS, REPEATS, SHUFFLES, CrossValidation, LatentFeatures
from ceda_core.errors import CedaError
from ceda_core.plots import latent as plots
from ceda_core.report import latent as wording
from components.kit.blocks import card, columns, tile, tiles
from components.kit.download import download, download_button, summary
from components.kit.feedback import notice, problem
from components.kit.graph import graph
from components.kit.grid import GridColumn, grid
from components.kit.live.area import live, live_area
from components.kit.live.view import View
from pages.latent.options import INPUTS, STATES, LatentSearch

COLUMNS = [
    GridColumn("name", "Rule", width=200),
    GridColumn("auc", "AUC (95% interval)", shown="auc_text", width=170),
    GridColumn("balanced_accuracy", "Balanced accuracy", text.percent),
    GridColumn("sensitivity", "Events found (sensitivity)", text.percent, width=120),
    GridColumn("specificity", "Others cleared (specificity)", text.percent, width=120),
    GridColumn("ppv", "Event calls that are right (PPV)", text.percent, width=130),
]


def layout() -> Component:
    """The verdict."""
    return live_area("latent-verdict")


def section() -> list[Component]:
    """The figures behind the verdict."""
    return [live_area("latent-checks")]


def register(app: Dash) -> None:
    """Add the callbacks of both."""

    @live(app, "latent-verdict", *INPUTS)
    def show(view: View, *options: Any) -> Any:
        search = LatentSearch(view, *options)
        fit = search.fit()
        try:
            validation = search.validation()
        except CedaError as error:
            return [problem(error), *_notes(fit)]
        return _verdict(fit, validation) if validation else _notes(fit)

    @live(app, "latent-checks", *INPUTS)
    def show_checks(view: View, *options: Any) -> Any:
        search = LatentSearch(view, *options)
        fit = search.fit_if_any()
        validation = fit and search.validation()
        return (
            _checks(fit, validation, search.pin("latent-stability")) if fit and validation else None
        )

    @download(app, "latent-checks-csv", *STATES)
    def save(view: View, *options: Any) -> Any:
        validation = LatentSearch(view, *options).validation()
        assert validation is not None
        table = validation.table.rename(index=wording.METHOD_NAMES)
        sizes = LatentSearch(view, *options).fit().classes.sizes
        return "latent-validation.csv", summary(view).accuracies(table, sizes)


def _verdict(fit: LatentFeatures, validation: CrossValidation) -> list[Component]:
    headline, detail = wording.verdict(validation)
    table, own = validation.table, validation.table.loc["formula"]
    p_value = text.p_value(validation.p_value, "not done yet")
    figures = tiles(
        tile("Cross-validated AUC", text.number(validation.auc), _interval(own)),
        tile("Logistic regression", text.number(table["auc"]["logistic"]), "AUC, all features"),
        tile("Best single feature", text.number(table["auc"]["single"]), "AUC"),
        tile(
            "Events found",
            text.percent(table["sensitivity"]["formula"], 0),
            f"{text.percent(table['specificity']['formula'], 0)} of the others are cleared",
        ),
        tile(
            "Permutation p-value",
            p_value,
            f"Training weight {text.number(validation.weight)}, {SHUFFLES} shuffles",
        ),
    )
    sizes = zip(fit.classes.names, fit.classes.sizes, strict=True)
    who = " against ".join(f"“{name}” ({text.counted(n, 'patient')})" for name, n in sizes)
    sentence = html.P(f"{detail} {wording.steadiness(validation)}")
    return [card(headline, f"{who}.", sentence, figures, *_notes(fit))]


def _notes(fit: LatentFeatures) -> list[Component]:
    """What the search did with the data, and what may have weakened it."""
    lines = [html.Li(text) for text in (*fit.notes, *fit.warnings)]
    return [html.Ul(lines, className="latent-list muted")] if lines else []


def _interval(row: Any) -> str:
    return f"{text.number(row['auc_low'])} to {text.number(row['auc_high'])}"


def _checks(fit: LatentFeatures, validation: CrossValidation, pin: Component) -> list[Component]:
    table = validation.table.assign(
        name=lambda t: t.index.map(wording.METHOD_NAMES),
        auc_text=lambda t: [f"{text.number(r['auc'])} ({_interval(r)})" for _, r in t.iterrows()],
    )
    comparison = card(
        "On held-out patients",
        f"Every step is refitted without a fifth of the patients and tested on that fifth, in "
        f"{FOLDS * REPEATS} folds. AUC is the chance that a patient with the event scores higher "
        "than one without: 0.5 is a coin toss and 1 is perfect.",
        grid("latent-checks-grid", table, COLUMNS),
        actions=[download_button("latent-checks-csv")],
    )
    steadiness = card(
        "How stable the chosen features are",
        "How often each feature entered y1. Those in the formula shown are ticked.",
        graph(
            plots.stability(validation, fit.formulas[0]),
            "Stability of the chosen features",
            pin=pin,
        ),
    )
    chance = card(
        "What chance alone gives",
        "The whole search, repeated after the classes were shuffled among the patients.",
        _chance(validation),
    )
    return [comparison, columns(steadiness, chance)]


def _chance(validation: CrossValidation) -> Component:
    if validation.shuffled is None:
        return notice("The shuffles are not done yet.")
    low, high = map(text.number, (validation.shuffled.min(), validation.shuffled.max()))
    return html.P(
        f"In {SHUFFLES} shuffles the best formula had a training weight from {low} to {high}. "
        f"With the true classes it has {text.number(validation.weight)}, which gives a p-value "
        f"of {text.p_value(validation.p_value)}. The least that {SHUFFLES} shuffles can give is "
        f"{text.p_value(1 / (SHUFFLES + 1))}."
    )

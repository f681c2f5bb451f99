"""What was done, in words that a paper can use, and what it was done with."""

import platform
import tomllib
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors.ranking import Ranking
from ceda_core.analysis.groups.categories import Groups
from ceda_core.analysis.groups.holding import HELD_OUT, SPLITS
from ceda_core.analysis.perspectives.suggestions import Perspectives
from ceda_core.analysis.searching import ALPHA, MIN_GROUP
from ceda_core.cohort.model import Cohort
from ceda_core.recipe import Origin, Recipe
from ceda_core.report.parts import Paragraph, Prose, Table
from ceda_core.report.prose import PRESPECIFIED, SEARCHED
from ceda_core.report.tables.arms import compared
from ceda_core.report.tables.ratios import Model

_LIBRARIES = ("numpy", "pandas", "scipy", "numba", "plotly")
_SETS = {
    1: "Single features",
    2: "Single features and pairs",
    3: "Single features, pairs and triples",
}


def _version() -> str:
    try:
        return version("ceda")
    except PackageNotFoundError:
        # A checkout is run without being installed.
        project = Path(__file__).parents[2] / "pyproject.toml"
        return tomllib.loads(project.read_text(encoding="utf-8"))["project"]["version"]


def _named(model: str) -> str:
    return model if model == "Cox" else model.lower()


def described(cohort: Cohort, recipe: Recipe) -> Paragraph:
    """The outcome, the features and the design."""
    lines = [
        cohort.response.methods,
        f"The analysis had {text.counted(len(cohort.features), 'feature')}. For the searches, "
        "numbers were binned, and a missing value was a level of its own.",
        *(part.sentence for part in cohort.study.notes),
    ]
    if recipe.timing:
        lines.append("Columns that were marked as recorded after the start were not used.")
    if covariates := cohort.study.adjusted_for:
        lines.append(
            f"Every comparison was adjusted for {covariates} by a "
            f"{_named(cohort.response.model_name)} model, with numbers as natural cubic splines "
            "and a term for missing values. Adjusted estimates are standardised over these "
            "patients."
        )
    return Paragraph("Patients and variables", " ".join(lines), ("cut-points",))


def tabled(recipe: Recipe) -> str:
    """How Table 1 was made."""
    numbers = "means and standard deviations"
    if recipe.sharing.numbers == "median":
        numbers = "medians and quartiles"
    return (
        f"Patients were described by counts and percentages, and by {numbers}. Their groups were "
        "compared by standardised differences, without tests."
    )


def modelled(model: Model | None) -> list[str]:
    """How Table 2 was made."""
    if model is None:
        return []
    fitted = model.fitted
    together = ", and with others held equal" * model.adjusts
    lead = (
        f"{text.capitalised(fitted.effect.plural)} with 95% confidence intervals (CI) came from "
        f"{_named(fitted.model)} regression, for each tabled feature alone{together}. "
        "Their tests were two-sided."
    )
    return [lead, *model.notes]


def searches(
    cohort: Cohort,
    recipe: Recipe,
    ranking: Ranking,
    groups: Groups | None,
    perspectives: Perspectives | None,
) -> list[str]:
    """The searches, as far as they were run."""
    response, sets = cohort.response, _SETS[ranking.max_order]
    model = _named(response.model_name)
    if not ranking.permutations:
        return [f"{sets} were ranked by conditional entropy, untested."]
    null = "outcomes drawn from the model of the covariates"
    null = null if cohort.study.covariates else "shuffles of the response"
    null = "null draws that follow the design" if response.sampling else null
    lines = [
        f"We used categorical exploratory data analysis. {sets} ({len(ranking.table):,} sets) were "
        f"ranked by the drop in conditional entropy beyond its mean over {ranking.permutations} "
        f"{null}, with the family-wise error held at {ALPHA:.0%} by the best set in each. Ordered "
        "features were also tested for a trend and at their best threshold. A factor "
        "was stated only if its known values also added to the other factors in a "
        f"{model} model, with numbers as natural cubic splines, and its estimates "
        "were standardised over the stronger factors."
    ]
    if groups:
        lines.append(_rule(groups, recipe))
        if groups.rule == "adjusted":
            lines.append(
                "For numbers and ordered categories a condition was a range, with thresholds at "
                "rounded quantiles or given cut points, for which the test allowed. Of nested "
                "ranges the strongest was kept."
            )
        if len(groups.table):
            lines.append(
                f"A group's expected {response.measure.noun} came from a {model} "
                "model of the main effects and one term for the group, with priors estimated from "
                f"the data. The leading groups were checked in {SPLITS} splits, each holding out "
                f"{HELD_OUT:.0%} of the patients, where the rest alone singled them out by "
                "Bonferroni's rule."
            )
    if perspectives and not perspectives.note:
        lines.append(
            f"Effect modification was tested on the {perspectives.scale} scale for "
            f"{text.counted(perspectives.modifiers.tried, 'pair')} of features, allowing for "
            "their number."
        )
        if perspectives.modifiers.narrowed:
            lines.append("The pairs were of the strongest features, since a model cannot take all.")
    if compared(cohort):
        lines.append(
            "Groups in which the treatment's effect differs were searched post hoc, among those of "
            "up to two range conditions, with score tests of their interaction with the arm beside "
            "all main effects, against the largest statistic in draws from a model with one effect "
            "for all. Their effects were shrunk by empirical Bayes."
        )
    return [*lines, "These analyses are exploratory."]


def section(who: Paragraph, fixed: Sequence[str], searched: Sequence[str], recipe: Recipe) -> Prose:
    """The methods, with what the recipe fixed apart from what was searched for."""
    lead = "These analyses were fixed by the recipe, and not picked for their results."
    software = f"We used CEDA {_version()}, with seed {recipe.search.seed}."
    if limit := recipe.sharing.hide_up_to:
        software += f" Counts of up to {limit} were withheld, as was whatever would give them."
    paragraphs = (
        who,
        Paragraph(PRESPECIFIED, " ".join([lead, *fixed])),
        Paragraph(SEARCHED, " ".join(searched)),
        Paragraph("Software", software, ("search-and-versions",)),
    )
    return Prose("methods", "Methods", paragraphs)


def _rule(groups: Groups, recipe: Recipe) -> str:
    tried = f"Of {groups.tried:,} groups with up to {text.counted(groups.max_order, 'condition')}"
    if groups.rule == "adjusted":
        return (
            f"{tried} and at least {MIN_GROUP} patients, one was confirmed if its likelihood ratio "
            f"beat the null draws' best at {ALPHA:.0%} and it needed every one of its conditions."
        )
    test = f"overlap was at most {recipe.search.max_overlap:g}"
    if groups.rule == "published-loose":
        test = f"entropy differed at the {ALPHA:.0%} level"
    return f"{tried}, built stepwise, one was kept if its {test}, with no allowance for the search."


def record(
    recipe: Recipe,
    origin: Origin | None,
    ranking: Ranking,
    groups: Groups | None,
    perspectives: Perspectives | None,
) -> Table:
    """How much was tried, the seed and the versions."""
    rows = {
        "Feature sets tried": text.count(len(ranking.table)),
        "Groups tried": text.count(groups.tried if groups else 0),
        "Perspectives tried": text.count(len(perspectives.table) if perspectives else 0),
        "Shuffles": text.count(ranking.permutations),
        "Seed": str(recipe.search.seed),
        "CEDA": _version(),
        "Python": platform.python_version(),
        "Libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
    }
    if origin and origin.sha256:
        rows["The file's SHA-256 begins"] = origin.sha256
    note = "The counts are for this analysis, not for other responses or bins explored before it."
    frame = pd.DataFrame(list(rows.items()), columns=["Item", "Value"])
    title = "Search and versions"
    return Table.of(title, title, note, frame, labels=2, section="Supplement")

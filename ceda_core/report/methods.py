"""What was done, in a paragraph that a paper can use, and what it was done with."""

import platform
import tomllib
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
from ceda_core.report.tables import Table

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


def paragraph(
    cohort: Cohort,
    recipe: Recipe,
    ranking: Ranking,
    groups: Groups | None,
    perspectives: Perspectives | None,
) -> str:
    """The methods, as far as they were used."""
    lines = [
        f"We used categorical exploratory data analysis (CEDA {_version()}) on "
        f"{text.counted(len(cohort.features), 'feature')}. Numbers were binned at the cut points "
        "listed, and a missing value was a level of its own.",
        cohort.response.methods,
        *(part.sentence for part in cohort.study.notes),
    ]
    if recipe.timing:
        lines.append("Columns that were marked as recorded after the start were not used.")
    null = f"{ranking.permutations} shuffles of the response"
    if covariates := cohort.study.adjusted_for:
        null = f"{ranking.permutations} outcomes drawn from that model"
        lines.append(
            f"Every comparison was adjusted for {covariates} by a {cohort.response.model_name} "
            "model, with numbers as natural cubic splines and a term for missing values. Adjusted "
            "risks are standardised over these patients."
        )
    if not ranking.permutations:
        return " ".join(
            [*lines, f"{_SETS[ranking.max_order]} were ranked by conditional entropy, untested."]
        )
    lines.append(
        f"{_SETS[ranking.max_order]} ({len(ranking.table):,} sets) were ranked by the drop in "
        f"conditional entropy beyond its mean over {null}, with the family-wise error held at "
        f"{ALPHA:.0%} by the best set in each. A factor was stated only if its known values also "
        f"added to the other factors in a {cohort.response.model_name} model, with numbers as "
        "natural cubic splines, and its risks were standardised over the stronger factors."
    )
    if groups:
        lines.append(_rule(groups, recipe))
        if len(groups.table):
            lines.append(
                f"Expected risks come from a {cohort.response.model_name} model of the main "
                "effects and one term for the group, with priors estimated from the data. The "
                f"leading groups were checked in {SPLITS} splits, each holding out {HELD_OUT:.0%} "
                "of the patients, where the rest alone singled them out by Bonferroni's rule."
            )
    if perspectives and not perspectives.note:
        lines.append(
            f"Effect modification was tested on the {perspectives.scale} scale for "
            f"{text.counted(perspectives.modifiers.tried, 'pair')} of features, allowing for "
            "their number."
        )
    return " ".join([*lines, f"The seed was {recipe.search.seed}. The analysis is exploratory."])


def _rule(groups: Groups, recipe: Recipe) -> str:
    tried = f"Of {groups.tried:,} groups with up to {text.counted(groups.max_order, 'condition')}"
    if groups.rule == "adjusted":
        return (
            f"{tried} and at least {MIN_GROUP} patients, one was confirmed if its likelihood ratio "
            f"beat the shuffles' best at {ALPHA:.0%} and it needed every one of its conditions."
        )
    test = f"overlap was at most {recipe.search.max_overlap:g}"
    if groups.rule == "published-loose":
        test = f"entropy had p < {ALPHA:g}"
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
    return Table("Search and versions", note, frame, labels=2)

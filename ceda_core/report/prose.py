"""The results in a paper's words, with what the recipe fixed apart from what was searched for."""

import re
from collections.abc import Iterator, Sequence

import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors.stated import Stated
from ceda_core.analysis.groups.categories import Groups
from ceda_core.analysis.groups.extremes import in_leading_order
from ceda_core.report.disclosure.release import Release
from ceda_core.report.findings import Finding
from ceda_core.report.parts import Paragraph, Prose
from ceda_core.report.tables.ratios import Model

PRESPECIFIED, SEARCHED = "Prespecified analyses", "Searched analyses"


def participants(release: Release) -> Paragraph:
    """Who was analysed, and their outcome."""
    cohort, response = release.cohort, release.cohort.response
    measure, who = response.measure, f" ({cohort.title})" * bool(cohort.conditions)
    words = f"We analysed {text.counted(cohort.n, cohort.study.unit)}{who}."
    if response.adverse is not None and release.total("risk"):
        own = response.risk_of()
        figure = measure.value(own.risk[0], at_least=own.at_least[0])
        if measure.is_absolute and not cohort.study.dependent:
            figure += f" (95% CI {measure.interval(own.low[0], own.high[0])})"
        words += f" The {measure.phrase} was {figure}, {response.basis(own.events[0])}"
    return Paragraph("Participants", words, ("flow", "baseline", "follow-up"))


def treated(about_arms: Sequence[Finding]) -> tuple[list[str], list[str]]:
    """What the findings about a treatment say: of what was fixed, and of what was searched for."""
    if not about_arms:
        return [], []
    effect, *whom = about_arms
    planned = [p for each in whom for p in each.points if p.name.endswith("(prespecified)")]
    points = (f"{p.name}: {p.text} {p.detail}".strip() for p in (*effect.points, *planned))
    return [effect.headline, *points], [f"Post hoc: {each.headline}" for each in whom]


def modelled(model: Model | None) -> list[str]:
    """What Table 2 holds. No ratio is singled out, since that would be a search."""
    if model is None:
        return []
    fitted = model.fitted
    features = text.counted(fitted.table["feature"].nunique(), "feature")
    kinds = "Crude" + " and adjusted" * bool(fitted.adjusted_for or model.adjusts)
    return [f"{kinds} {fitted.effect.plural} were estimated for {features}."]


def searched(
    stated: Stated,
    groups: Groups | None,
    top: pd.DataFrame,
    release: Release,
    differences: Finding,
    held: Finding,
) -> Iterator[str]:
    """The factors, the leading groups, where effects differ, and what held."""
    if not stated.tried:
        yield "Nothing could be tested on these rows."
        return
    names = text.listing((stated.name(each.features) for each in stated.factors), last=" and ")
    count = text.counted(len(stated.factors), "factor")
    found = f"confirmed {count}: {names}" if names else "confirmed no factor"
    yield f"A search of {text.counted(stated.tried, 'feature set')} {found}."
    if groups is None:
        return
    yield f"Of {text.counted(groups.tried, 'group')} tried, {len(groups.table):,} passed."
    measure = release.cohort.response.measure
    for sign in "+-" if len(top) else "":
        for row in in_leading_order(top, sign).head(1).to_dict("records"):
            yield (
                f"The leading group of {measure.side(sign == '+')} was "
                f"“{' + '.join(row['conditions'])}”. Corrected for its selection, its "
                f"{measure.noun} was {measure.expected(row)}; observed, {measure.observed(row)}."
            )
    modified = " ".join(point.text for point in differences.points)
    yield f"Effects differed across the cohort: {modified}" if modified else differences.headline
    yield re.sub(r"(groups?) above", r"leading \1", held.headline)


def results(who: Paragraph, fixed: Sequence[str], found: Sequence[str], picked: bool) -> Prose:
    """The section. Table 2 counts as searched if a search `picked` its features."""
    searches = ("ratios",) * picked + (
        "levels",
        "confirmed-groups",
        "ranking",
        "treatment-groups",
        "effect-by-subgroup",
    )
    paragraphs = (
        who,
        Paragraph(
            PRESPECIFIED, " ".join(fixed), ("treatment-effect", "sites", *["ratios"] * (not picked))
        ),
        Paragraph(SEARCHED, " ".join(found), searches),
    )
    return Prose("results", "Results", tuple(each for each in paragraphs if each.text))

"""Whether the treatment works, and for whom."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions
from ceda_core.analysis.treatment import (
    ArmEffects,
    Differences,
    Terms,
    arm_effects,
    effect_differences,
    subgroup_effects,
)
from ceda_core.analysis.treatment.exposure import BALANCED, MOST_ODDS
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.treatment import hidden_effects
from ceda_core.report.findings.parts import EvidenceLink, Finding, Point, picture

_MOST_GROUPS, _VAST = 4, 20
_HIDDEN = "Its figures rest on a small count, so they are hidden."


def about_arms(
    cohort: Cohort, search: SearchOptions = DEFAULT_SEARCH, release: Release | None = None
) -> tuple[Finding, ...]:
    """The findings that open a study with a treatment. They say why, if it cannot be analysed."""
    if (arms := cohort.study.arms) is None:
        return ()
    try:
        overall = work.reuse(arm_effects, cohort)
    except CedaError as error:
        page = EvidenceLink("The arms", "/treatment")
        headline = f"The arms of {arms.feature.label} are not compared."
        return (Finding(_title(arms.randomised), headline, page, notes=(str(error),)),)
    found = work.reuse(effect_differences, cohort, search=search)
    levels = work.reuse(subgroup_effects, cohort, prespecified_only=True)
    return effect(overall, release), for_whom(overall, found, levels, release)


def _title(randomised: bool) -> str:
    return "Does the treatment work?" if randomised else "Does the exposure matter?"


def _hidden(release: Release | None, table: pd.DataFrame) -> Sequence[bool]:
    return [False] * len(table) if release is None else hidden_effects(release, table).tolist()


def _acts(terms: Terms, higher: bool) -> str:
    if not terms.measure.is_absolute:
        verb = "gave" if terms.randomised else "was associated with"
        return f"{verb} {terms.measure.side(higher)} of {terms.measure.label}"
    if terms.randomised:
        return f"{'raised' if higher else 'lowered'} the {terms.measure.phrase}"
    return f"was associated with a {'higher' if higher else 'lower'} {terms.measure.phrase}"


def _verdict(terms: Terms, row: Any) -> str:
    """What an arm did, without its name."""
    higher = row["risk"] > row["control_risk"]
    higher = row["ratio"] > terms.scale.none if text.defined(row["ratio"]) else higher
    if not text.defined(row["p_value"]):
        return "had too few events for a test"
    if row["p_adjusted"] > searching.ALPHA:
        verb = (
            "made no clear difference to" if terms.randomised else "had no clear association with"
        )
        measure = terms.measure
        return f"{verb} the {measure.phrase if measure.is_absolute else f'odds of {measure.label}'}"
    # Curves that cross, or a competing event, can turn the risk at the horizon against the hazard.
    if row["difference"] * (1 if higher else -1) <= 0:
        rate = f"{'higher' if higher else 'lower'} rate of events over all follow-up"
        return f"had a {rate}, but not a {terms.measure.side(higher)} at the horizon"
    return _acts(terms, higher)


def _plain(terms: Terms, row: Any, prefix: str) -> str:
    rate = max(row["risk"], row["control_risk"])
    return terms.measure.plain(row[f"{prefix}risk"], rate, row[f"{prefix}at_least"])


def _needed(terms: Terms, row: Any) -> str:
    """The number needed to treat or to harm, with its interval; "" without a clear difference."""
    ends = row["difference_low"], row["difference_high"]
    if not (text.defined(row["nnt"]) and ends[0] * ends[1] > 0 and terms.randomised):
        return ""
    least, most = (text.count(round(x)) for x in sorted(1 / abs(end) for end in ends))
    return f"{text.count(round(row['nnt']))} ({text.between(least, most)})"


def effect(overall: ArmEffects, release: Release | None = None) -> Finding:
    """Each arm against the control."""
    terms, measure = overall.terms, overall.terms.measure
    control, rows = terms.name(terms.control), overall.table.to_dict("records")
    hidden = _hidden(release, overall.table)
    shown = [row for row, hide in zip(rows, hidden, strict=True) if not hide]
    verdicts: dict[str, list[str]] = {}
    for row in rows:
        verdicts.setdefault(_verdict(terms, row), []).append(terms.name(row["arm"]))
    said = "; ".join(f"{text.listing(arms, last=' and ')} {did}" for did, arms in verdicts.items())
    headline = f"Against {control}, {said}."
    if len(rows) == len(shown) == 1 and measure.is_absolute:
        own, other = (_plain(terms, rows[0], prefix) for prefix in ("", "control_"))
        headline = f"{said}: {own}, against {other} with {control}."
    pictures = []
    for at, row in enumerate(shown if measure.is_absolute else ()):
        # An exposure's control is made like each arm in turn.
        sides = [("control", "control_", control)] * (at == 0 or not terms.randomised)
        for side, prefix, name in (*sides, ("arm", "", terms.name(row["arm"]))):
            detail = f"{measure.row(row, prefix)}; "
            detail += measure.basis(row[f"{side}_events"], row[f"{side}_n"])
            rate, least = max(row["risk"], row["control_risk"]), row[f"{prefix}at_least"]
            own = row[f"{prefix}risk"]
            pictures.append(picture(measure, [name], own, detail, "plain", rate, at_least=least))
    points = [
        Point(terms.name(row["arm"]), *((_HIDDEN,) if hide else _figures(terms, row)))
        for row, hide in zip(rows, hidden, strict=True)
    ]
    link = EvidenceLink("The forest plot, and more", "/treatment")
    notes = _remarks(overall, release)
    return Finding(_title(terms.randomised), headline, link, (*pictures,), (*points,), notes)


def _figures(terms: Terms, row: Any) -> tuple[str, str]:
    lead = f"{terms.scale.heading} {terms.ratio(row)}"
    lead += f", {text.p_is(row['p_value'])}." if text.defined(row["p_value"]) else "."
    detail = ""
    if terms.scale.multiplies and text.defined(row["difference"]):
        detail = f"Difference in {terms.measure.noun}: {terms.difference(row)}."
    if number := _needed(terms, row):
        kind, change = ("treat", "fewer") if row["difference"] < 0 else ("harm", "more")
        detail += f" Number needed to {kind}, for one event {change}: {number}."
    return lead, detail


def _remarks(overall: ArmEffects, release: Release | None) -> tuple[str, ...]:
    terms, table, notes = overall.terms, overall.table, []
    if overall.balance is not None:
        also = f"{terms.adjusted_for} and " * bool(terms.adjusted_for)
        notes.append(
            f"{terms.label} was not randomised. The arms are made alike in {also}every feature, by "
            "doubly robust estimates. They may still differ in what was not measured."
        )
        if len(left := overall.balance.query(f"after > {2 * BALANCED}")["label"].unique()):
            notes.append(f"Weights alone leave them unlike in {text.listing(left, last=' and ')}.")
    elif terms.adjusted_for:
        notes.append(f"These figures hold {terms.adjusted_for} equal.")
    if terms.scale.name == "hazard ratio":
        notes.append("Hazard ratios and their tests use all follow-up, also after the horizon.")
    if len(table) > 1:
        notes.append(f"Each p-value is its arm's own. The verdicts allow for {len(table)} arms.")
    if (table["p_adjusted"] > searching.ALPHA).any():
        notes.append("No clear difference does not mean none: the interval says how much is open.")
    hides = bool(release and release.limit)
    left_out = (
        f"{'Some patients' if hides else text.counted(n, 'patient')} {why}"
        for n, why in overall.left_out
    )
    return *notes, *left_out, *overall.notes


def for_whom(
    overall: ArmEffects, found: Differences, levels: pd.DataFrame, release: Release | None = None
) -> Finding:
    """Whether the effect differs. `levels` are the forest's prespecified rows."""
    terms, title = overall.terms, "For whom?"
    link = EvidenceLink("The search", "/treatment", "For whom")
    planned = _prespecified(terms, levels, len(overall.table) > 1)
    if found.tests.empty or not found.tests["tried"].any():
        headline = "There are too few patients, events or features to search for a difference."
        return Finding(title, headline, link, points=planned)
    what = "effect" if terms.randomised else "association"
    least, tried = found.tests["least_p"].min(), text.counted(found.tests["tried"].sum(), "group")
    p_value = text.p_is(found.p_value).replace("=", "≤" if found.p_value <= least else "=")
    test = f"{p_value}, allowing for the {tried} tried"
    if found.table.empty:
        headline = f"No group is confirmed in which the {what} differs ({test})."
        if found.p_value <= searching.ALPHA:
            headline = f"The {what} differs between patients ({test}), but in no one clear group."
        elif any(levels["p_adjusted"][levels["prespecified"].astype(bool)] <= searching.ALPHA):
            headline = (
                f"The {what} differs in a prespecified subgroup, whose test pays nothing for "
            )
            headline += f"the search. The search itself confirms no group ({test})."
        return Finding(title, headline, link, points=planned, notes=_missable(terms, found))
    top = found.table.head(_MOST_GROUPS)
    rows, hidden = top.to_dict("records"), _hidden(release, top)
    first = rows[0]
    who = text.listing((f"“{each}”" for each in first["conditions"]), last=" and ")
    headline = f"The {what} differs between patients. With {who}, {_in_group(terms, first)}."
    points = [
        Point(
            " + ".join(row["conditions"]),
            f"{_in_group(terms, row)}.",
            _HIDDEN if hide else _group_figures(terms, row),
        )
        for row, hide in zip(rows, hidden, strict=True)
    ]
    notes = (
        f"For any difference in the {terms.model_scale}, {test}.",
        "These groups were found after the fact (post hoc). The figures to expect allow for their "
        "having been picked. Test them in another study before they change any care.",
    )
    return Finding(title, headline, link, points=(*planned, *points), notes=notes)


def _in_group(terms: Terms, row: Any) -> str:
    arm, none = terms.name(row["arm"]), terms.scale.none
    if row["expected_ratio_low"] <= none <= row["expected_ratio_high"]:
        side = "higher" if row["direction"] == "+" else "lower"
        return f"{arm} shows no clear effect, with a {side} {terms.model_scale} than in the others"
    return f"{arm} {_acts(terms, row['expected_ratio'] > none)}"


def _group_figures(terms: Terms, row: Any) -> str:
    words = f"Expect a {terms.scale.name} of {terms.ratio(row, 'expected_')}"
    if text.defined(row["expected_risk"]):
        risks = row["expected_risk"], row["expected_control_risk"]
        own, other = (terms.measure.plain(risk, max(risks)) for risk in risks)
        words += f": {own}, against {other}"
    return (
        f"{words}. Observed {terms.ratio(row)}, from {terms.counts(row, 'arm')} against "
        f"{terms.counts(row, 'control')}. Returns in {text.roughly(row['returns'])} of samples."
    )


def _prespecified(terms: Terms, levels: pd.DataFrame, several: bool) -> tuple[Point, ...]:
    named = levels[levels["prespecified"].astype(bool)].drop_duplicates(["arm", "feature"])
    points = []
    for row in named.to_dict("records"):
        differs = "differs" if row["p_adjusted"] <= searching.ALPHA else "does not clearly differ"
        whose = f" of {terms.name(row['arm'])}" * several
        words = f"The {terms.model_scale}{whose} {differs} "
        words += f"between its levels ({text.p_is(row['p_adjusted'])})."
        if not text.defined(row["p_adjusted"]):
            words = "It has too few events in its levels for a test."
        points.append(Point(f"{row['label']} (prespecified)", words))
    return tuple(points)


def _missable(terms: Terms, found: Differences) -> tuple[str, ...]:
    most = found.tests["missable"].max()
    size = f"a difference in the {terms.model_scale} of up to {text.number(most, 1)}-fold"
    if not terms.scale.multiplies:
        size = f"a difference of up to {terms.measure.value(most)}"
    notes = [
        f"The data fit one effect for all. Between two halves of the patients, {size} could "
        "have been missed."
    ]
    if terms.scale.multiplies and most > _VAST:
        notes = ["With so few events, even a very large difference could have been missed."]
    if terms.scale.multiplies and terms.measure.is_absolute:
        notes.append("The same ratio usually makes more difference to patients at higher risk.")
    return tuple(notes[found.p_value <= searching.ALPHA :])


def treatment_methods(cohort: Cohort) -> str:
    """How the arms were compared, for a paper's methods; "" if they were not."""
    try:
        terms = work.reuse(arm_effects, cohort).terms
    except CedaError:
        return ""
    measure, arms = terms.measure, cohort.study.arms
    lines = [
        f"Each arm of {terms.label} was compared with {terms.control}, by the {terms.scale.name}."
    ]
    if not terms.randomised:
        lines.append(
            "The arms were not randomised, so estimates were doubly robust (augmented inverse "
            "probability weighting), from models of the outcome and of the arm with all baseline "
            f"features and covariates. Patients whose odds of the arm were over {MOST_ODDS} times, "
            f"or under 1/{MOST_ODDS} of, the overall odds were left out."
        )
    elif terms.adjusted_for:
        lines.append(f"Estimates were standardised over {terms.adjusted_for}.")
    if terms.scale.multiplies:
        held = " of the arm and the prognostic score, with those weights" * (not terms.randomised)
        whose = "Ratios" if terms.scale.modelled else "Odds ratios in subgroups"
        lines.append(f"{whose} came from {cohort.response.model_name} models{held}.")
    if measure.is_absolute:
        lines.append(
            "Intervals of differences, and of ratios of risks, were derived from the arms' own "
            "(Newcombe 1998; Donner and Zou 2012). Baseline risk came from a cross-fitted model "
            "without the arm."
        )
    named = [f.label for f in cohort.features if arms and f.name in arms.prespecified]
    planned = f"{text.listing(named, 99, last=' and ')} had been" if named else "No subgroup was"
    lines.append(
        f"{planned} prespecified. Interactions with the {terms.model_scale} had Wald tests, with "
        "Holm's adjustment among prespecified and other features separately, as had several arms."
    )
    return " ".join(lines)

"""Who was analysed, and what their data cannot say."""

from ceda_core import text
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Flow
from ceda_core.report.disclosure.release import Release
from ceda_core.report.findings.parts import EvidenceLink, Finding, Point, picture
from ceda_core.report.findings.searches import obstacle


def overall(cohort: Cohort, flow: Flow | None = None, release: Release | None = None) -> Finding:
    """Who was analysed, and their risk."""
    release = release or Release.of(cohort)
    response, evidence = cohort.response, EvidenceLink("How the data was read", "/")
    title, who = "Who was analysed", text.counted(cohort.n, cohort.study.unit)
    if cohort.conditions:
        who += f" ({cohort.title})"
    notes = [_left_out(flow, release.limit)] if flow and flow.exclusions else []
    notes += cohort.study.sentences
    if covariates := cohort.study.adjusted_for:
        notes.append(f"The comparisons below are adjusted for {covariates}.")
    if cohort.study.arms:
        notes.append("This, and the factors and groups below, are for all arms together.")
    if response.adverse is None:
        headline = f"{who} were analysed for {response.label}."
        return Finding(title, headline, evidence, notes=(*notes, str(obstacle(cohort))))
    measure = response.measure
    if not release.total("risk"):
        hidden = f"Their {measure.noun} rests on a small count, so it is hidden."
        return Finding(title, f"{who} were analysed. {hidden}", evidence, notes=tuple(notes))
    risks = response.risk_of()
    risk, at_least = risks.risk[0], risks.at_least[0]
    exact = measure.value(risk, at_least=at_least)
    if not cohort.study.dependent:
        exact += f" (95% interval {measure.interval(risks.low[0], risks.high[0])})"
    shown = picture(measure, [], risk, "", "overall", risk, at_least=at_least)
    return Finding(
        title,
        f"Among {who}, the {measure.phrase} is {shown.text}.",
        evidence,
        pictures=() if shown.filled is None else (shown,),
        notes=(f"That is {exact}, {response.basis(risks.events[0])}", *notes),
    )


def _left_out(flow: Flow, limit: int) -> str:
    if limit:
        return "Some rows of the file were left out; the patient flow says why."
    reasons = "; ".join(f"{step.reason} ({text.count(step.rows)})" for step in flow.exclusions)
    return f"Left out of the file's {text.counted(flow.read, 'row')}: {reasons}."


def cautions(cohort: Cohort, release: Release | None = None) -> Finding:
    """What the data cannot say."""
    response, arms = cohort.response, cohort.study.arms
    searched = len(set(cohort.names) - {arms and arms.feature.name})
    causes = "These are associations. Changing a factor need not change the outcome."
    if arms and arms.randomised:
        causes = "Only the arm was randomised. Changing a factor need not change the outcome."
    points = [
        Point("Causes", causes),
        Point(
            "Other patients",
            "The figures to expect are for new patients like these. Only another cohort can show "
            "that they carry over to another place or time.",
        ),
        Point(
            "What was not measured",
            f"Only the table's {text.counted(searched, 'feature')} could be searched, "
            "and a weak effect can be missed.",
        ),
    ]
    points += [Point(*caution) for caution in response.cautions.items()]
    if sizes := [int(half.sum()) for half in response.halves]:
        fewer, kind = min(zip(sizes, ("with", "without"), strict=True))
        if fewer < 100 and (release is None or release.total("risk")):
            who = text.counted(fewer, cohort.study.unit)
            sentence = f"With {who} {kind} the event, only strong factors can show."
            points.append(Point("Few patients", sentence))
    leads = "the factors and groups" if arms and arms.randomised else "these"
    headline = f"Take {leads} as leads to test, not as rules for treating a patient."
    return Finding("What the data cannot say", headline, points=tuple(points))

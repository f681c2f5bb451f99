"""Who was analysed, and what their data cannot say."""

from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Flow
from ceda_core.cohort.timed import TimeResponse
from ceda_core.report import words
from ceda_core.report.disclosure.release import Release
from ceda_core.report.findings.parts import Evidence, Finding, Point, picture
from ceda_core.report.findings.searches import obstacle
from ceda_core.report.landscape import of_100


def overall(cohort: Cohort, flow: Flow, release: Release | None = None) -> Finding:
    """Who was analysed, and their risk."""
    release = release or Release.of(cohort)
    response, evidence = cohort.response, Evidence("How the data was read", "/")
    title, who = "Who was analysed", words.counted(cohort.n, _unit(cohort))
    if cohort.conditions:
        who += f" ({cohort.title})"
    notes = [_left_out(flow, release.limit)] if flow.exclusions else []
    if response.adverse is None:
        headline = f"{who} were analysed for {response.label}."
        return Finding(title, headline, evidence, notes=(*notes, str(obstacle(cohort))))
    if not release.total("risk"):
        headline = f"{who} were analysed. Their risk rests on a small count, so it is hidden."
        return Finding(title, headline, evidence, notes=tuple(notes))
    risks = response.risk_of()
    risk, events = risks.risk[0], words.counted(risks.events[0], "event")
    at_least = risks.at_least[0]
    exact = words.percent(risk, at_least=at_least)
    if cohort.rows_are_patients:
        exact += f" (95% interval {words.interval(risks.low[0], risks.high[0])})"
    lead = f"That is {exact}, from {events}."
    if isinstance(response, TimeResponse):
        lead = f"That is {exact}, from {events} by then. It allows for follow-up that ended early."
    return Finding(
        title,
        f"Among {who}, the risk of {response.risk_label} is {of_100(risk, at_least)} of 100.",
        evidence,
        pictures=(picture([], risk, at_least, "", "overall"),),
        notes=(lead, *notes),
    )


def _unit(cohort: Cohort) -> str:
    return "patient" if cohort.rows_are_patients else "row"


def _left_out(flow: Flow, limit: int) -> str:
    if limit:
        return "Some rows of the file were left out; the patient flow says why."
    reasons = "; ".join(f"{step.reason} ({words.count(step.rows)})" for step in flow.exclusions)
    return f"Left out of the file's {words.counted(flow.read, 'row')}: {reasons}."


def cautions(cohort: Cohort, release: Release | None = None) -> Finding:
    """What the data cannot say."""
    response = cohort.response
    points = [
        Point("Causes", "These are associations. Changing a factor need not change the risk."),
        Point(
            "Other patients",
            "Groups were picked for standing out, so expect milder risks elsewhere. Only "
            "another cohort can show that they carry over.",
        ),
        Point(
            "What was not measured",
            f"Only the table's {words.counted(len(cohort.features), 'feature')} could be searched, "
            "and a weak effect can be missed.",
        ),
    ]
    if isinstance(response, TimeResponse):
        text = (
            f"Risks stop at {response.when(response.horizon)}. They assume that patients whose "
            "follow-up ended sooner fared like similar patients who stayed."
        )
        points.append(Point("Later events", text))
    if response.adverse is not None:
        events = int(response.events.sum())
        fewer, kind = min((events, "with"), (cohort.n - events, "without"))
        if fewer < 100 and (release is None or release.total("risk")):
            who = words.counted(fewer, _unit(cohort))
            text = f"With {who} {kind} the event, only strong factors can show."
            points.append(Point("Few patients", text))
    headline = "Take these as leads to test, not as rules for treating a patient."
    return Finding("What the data cannot say", headline, points=tuple(points))

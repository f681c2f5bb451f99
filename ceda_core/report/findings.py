"""The results in plain sentences, the same on the Findings page and in a report.

With a `limit` above 0, no sentence rests on a count from 1 to that limit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from ceda_core import work
from ceda_core.analysis.groups import Groups, major_categories
from ceda_core.analysis.highlights import highlights
from ceda_core.analysis.perspectives import Perspectives
from ceda_core.analysis.ranking import Ranking
from ceda_core.analysis.validation import OTHER_WAY, REPLICATED, Validation, validate
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Flow
from ceda_core.cohort.timed import TimeResponse
from ceda_core.errors import CedaError
from ceda_core.report import words
from ceda_core.report.disclosure.categories import merged, totals_hidden
from ceda_core.report.disclosure.cells import small
from ceda_core.report.disclosure.summaries import HIDDEN, Summaries, Summary
from ceda_core.report.landscape import of_100

MOST_FACTORS, MOST_PICTURES, MOST_PERSPECTIVES, MOST_NAMES = 4, 2, 2, 5
HELD_OUT = 0.3
REPEATS = (
    "These rows are not independent patients, or were chosen by their own outcome, so nothing "
    "can be tested on them."
)


class Evidence(NamedTuple):
    """Where in the dashboard a finding can be checked."""

    label: str
    path: str
    section: str = ""


class Point(NamedTuple):
    """One entry of a list: what it is about, what was found, and the exact figures."""

    name: str
    text: str
    detail: str = ""


class Picture(NamedTuple):
    """A risk as 100 dots, of which `filled` are coloured."""

    who: tuple[str, ...]
    filled: int
    text: str
    detail: str
    tone: Literal["higher", "lower", "overall"]

    @property
    def title(self) -> str:
        """The risk with the mark of its direction."""
        return {"higher": "▲ ", "lower": "▼ "}.get(self.tone, "") + self.text


@dataclass(frozen=True)
class Finding:
    """One question and its answer."""

    title: str
    headline: str
    evidence: Evidence | None = None
    pictures: tuple[Picture, ...] = ()
    points: tuple[Point, ...] = ()
    notes: tuple[str, ...] = ()


def listed(names: Sequence[str], most: int = MOST_NAMES) -> str:
    """Like "Age, Sex and 3 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def _exact(row: Any) -> str:
    return (
        f"{words.risk(row.risk, row.risk_low, row.risk_high)} of {words.counted(row.n, 'patient')}"
    )


def _picture(who: Sequence[str], risk: float, detail: str, tone: Any) -> Picture:
    return Picture(tuple(who), round(100 * risk), f"{of_100(risk)} of 100", detail, tone)


def obstacle(cohort: Cohort) -> str | None:
    """Why no group can be searched for among these patients, if none can."""
    if cohort.repeats:
        return REPEATS
    if cohort.response.adverse is None:
        return f"Risks need a reference: the value of {cohort.response.label} that means no event."
    return None


def overall(cohort: Cohort, flow: Flow, limit: int = 0) -> Finding:
    """Who was analysed, and their risk."""
    response, evidence = cohort.response, Evidence("How the data was read", "/")
    title, who = "Who was analysed", words.counted(cohort.n, _unit(cohort))
    if cohort.conditions:
        who += f" ({cohort.title})"
    notes = [_left_out(flow, limit)] if flow.exclusions else []
    if response.adverse is None:
        headline = f"{who} were analysed for {response.label}."
        return Finding(title, headline, evidence, notes=(*notes, str(obstacle(cohort))))
    if totals_hidden(cohort, limit).risk.any():
        headline = f"{who} were analysed. Their risk rests on a small count, so it is hidden."
        return Finding(title, headline, evidence, notes=tuple(notes))
    risks = response.risk_of()
    risk, events = risks.risk[0], words.counted(risks.events[0], "event")
    exact = words.percent(risk)
    if cohort.rows_are_patients:
        exact += f" (95% interval {words.interval(risks.low[0], risks.high[0])})"
    lead = f"That is {exact}, from {events}."
    if isinstance(response, TimeResponse):
        lead = f"That is {exact}, from {events} by then. It allows for follow-up that ended early."
    return Finding(
        title,
        f"Among {who}, the risk of {response.risk_label} is {of_100(risk)} of 100.",
        evidence,
        pictures=(_picture([], risk, "", "overall"),),
        notes=(lead, *notes),
    )


def _unit(cohort: Cohort) -> str:
    return "patient" if cohort.rows_are_patients else "row"


def _left_out(flow: Flow, limit: int) -> str:
    if limit:
        return "Some rows of the file were left out; the patient flow says why."
    reasons = "; ".join(f"{step.reason} ({words.count(step.rows)})" for step in flow.exclusions)
    return f"Left out of the file's {words.counted(flow.read, 'row')}: {reasons}."


def factors(cohort: Cohort, ranking: Ranking, limit: int = 0) -> Finding:
    """The factors that matter."""
    title, evidence = "What matters", Evidence("The full ranking", "/factors", "Ranking")
    if not ranking.permutations:
        return Finding(title, "No factor can be confirmed.", evidence, notes=(REPEATS,))
    rows: list[Any] = list(ranking.selected.itertuples())
    if not rows:
        note = (
            f"None of the {words.counted(len(ranking.table), 'feature set')} tried stands out as a "
            "factor by more than chance would explain. Weaker effects may still exist: more "
            "patients or fewer features would help to show them."
        )
        return Finding(title, "No factor is confirmed.", evidence, notes=(note,))
    # An interaction counts for what it adds, or a strong member would carry it to the top.
    rows.sort(key=lambda row: -min(row.adjusted_drop, row.sce_drop))
    names = [ranking.name(row.features) for row in rows]
    headline = f"{names[0]} is the only confirmed factor."
    if len(rows) > 1:
        headline = f"{names[0]} says most about the outcome, followed by {listed(names[1:3])}."
    points = [_factor(cohort, ranking, row, limit) for row in rows[:MOST_FACTORS]]
    notes = [f"Also confirmed: {listed(names[MOST_FACTORS:])}."] if rows[MOST_FACTORS:] else []
    if repeats := [ranking.labels[name] for row in rows for name in row.repeated_by]:
        notes.append(f"Linked too, but mostly repeating a stronger factor: {listed(repeats)}.")
    return Finding(title, headline, evidence, points=tuple(points), notes=tuple(notes))


def _factor(cohort: Cohort, ranking: Ranking, row: Any, limit: int) -> Point:
    name = ranking.name(row.features)
    together = "These matter together. " * (row.role == "interaction")
    if span := _span(cohort, row.features, limit):
        return Point(name, together + span[0], span[1])
    hidden = limit and cohort.response.adverse is not None
    return Point(
        name,
        f"{together}The outcome differs between its levels.",
        "Their risks rest on small counts, so they are hidden." if hidden else "",
    )


def _span(cohort: Cohort, features: Sequence[str], limit: int) -> tuple[str, str] | None:
    """From the lowest risk among some categories to the highest, roughly and exactly."""
    table = None if obstacle(cohort) else merged(cohort, features, limit, "risk")
    if table is None or (rows := table.rows.dropna(subset="risk")).empty:
        return None
    # Judged by the near end of its interval, a handful of patients is seldom the extreme.
    ends = pd.concat([rows.nsmallest(1, "risk_high"), rows.nlargest(1, "risk_low")])
    low: Any
    high: Any
    low, high = ends.itertuples()
    if low.risk >= high.risk:
        return None
    return (
        f"Risk runs from {of_100(low.risk)} of 100 ({low.levels[0]}) to "
        f"{of_100(high.risk)} of 100 ({high.levels[0]}).",
        f"{_exact(low)}, against {_exact(high)}.",
    )


def shown_groups(cohort: Cohort, limit: int, **search: Any) -> Summary:
    """The confirmed groups, as far as they may be shown."""
    return Summaries(cohort, limit).groups(work.reuse(major_categories, cohort, **search).table)


def top_groups(cohort: Cohort, limit: int = 0, **search: Any) -> pd.DataFrame:
    """The most extreme groups that may be shown, without near-duplicates."""
    table = work.reuse(major_categories, cohort, **search).table
    shown = work.reuse(shown_groups, cohort, limit=limit, **search).table
    return highlights(cohort, table.loc[shown.index[shown["n"] != HIDDEN]], most=4)


GROUPS_TITLE = "Who is at highest and lowest risk"
_GROUPS = Evidence("Every confirmed group", "/groups", "Confirmed groups")


def no_groups(cohort: Cohort) -> Finding:
    """Stands in for `groups` where there is an `obstacle`."""
    return Finding(GROUPS_TITLE, "No group can be confirmed yet.", notes=(str(obstacle(cohort)),))


def groups(found: Groups, top: pd.DataFrame, limit: int = 0) -> Finding:
    """The highest and lowest risks, among the rows of `top_groups`."""
    if found.table.empty:
        note = (
            f"None of the {words.counted(found.tried, 'group')} tried differs by more than chance "
            "would explain. That does not show that all patients are at the same risk."
            if found.tried
            else "There are too few patients to test any group."
        )
        return Finding(GROUPS_TITLE, "No group is confirmed.", _GROUPS, notes=(note,))
    pictures: list[Picture] = []
    ends, notes = [], []
    for direction, tone, verb in ("+", "higher", "rises"), ("-", "lower", "falls"):
        chosen = top[top["direction"] == direction]
        rows: list[Any] = list(
            chosen.sort_values("risk", ascending=direction == "-").head(MOST_PICTURES).itertuples()
        )
        pictures += [_picture(row.conditions, row.risk, _exact(row), tone) for row in rows]
        if rows:
            ends.append(f"{verb} to {of_100(rows[0].risk)} of 100")
        elif not (found.table["direction"] == direction).any():
            notes.append(f"No group of {tone} risk is confirmed.")
    counted = f"{words.counted(len(found.table), 'group')} of the {found.tried:,} tried"
    if found.rule == "adjusted":
        notes.append(f"{counted} passed a test that allows for the whole search.")
    else:
        notes.append(
            f"{counted} met the published rule. It ignores the search, so some may be chance."
        )
    if limit:
        notes.append(
            "Groups that would reveal a small count are left out, and may be more extreme."
        )
    headline = f"In the most extreme groups, the risk {' and '.join(ends)}."
    if not ends:
        headline = (
            "The confirmed groups differ in the kind or timing of outcomes, not clearly in risk."
        )
        if (found.table["direction"] != "mix").any():
            why = "without revealing a small count" if limit else "with a risk at the horizon"
            headline = f"Groups are confirmed, but none can be shown {why}."
    return Finding(GROUPS_TITLE, headline, _GROUPS, tuple(pictures), notes=tuple(notes))


def differences(whole: Cohort, found: Perspectives | None) -> Finding:
    """Where the factors themselves act differently. `found` is None if nothing can be tested."""
    title = "Where the cohort differs"
    evidence = Evidence("Suggested perspectives", "/perspectives", "Suggestions")
    if found is None:
        return Finding(title, "This cannot be tested yet.", notes=(str(obstacle(whole)),))
    if found.note:
        note = "The test needs a model of all features at once, which these data cannot support."
        return Finding(
            title,
            "Whether factors act differently in parts of the cohort could not be tested.",
            evidence,
            notes=(note,),
        )
    table = found.table
    singles = table[(table["order"] == 1) & table["modified"].map(bool)]
    if singles.empty:
        note = "Such differences take many patients to show, so some may have been missed."
        return Finding(
            title,
            "No factor clearly acts differently in one part of the cohort than in another.",
            evidence,
            notes=(note,),
        )
    points: list[Point] = []
    told: set[str] = set()
    for (name,), modified, reason in singles[["features", "modified", "reason"]].to_numpy():
        # Two features modify each other, and the pair is told once.
        if modified[0] not in told:
            points.append(Point(found.labels[name], reason))
            told.add(name)
    headline = f"It is worth looking at patients separately by {points[0].name}."
    notes = (f"This is about the whole cohort, and compares {found.scale} ratios.",)
    return Finding(title, headline, evidence, points=tuple(points[:MOST_PERSPECTIVES]), notes=notes)


def check_held_out(cohort: Cohort, **search: Any) -> Validation | None:
    """The held-out check, or None if there is no group to check."""
    if obstacle(cohort) or work.reuse(major_categories, cohort, **search).table.empty:
        return None
    try:
        checked = work.reuse(validate, cohort, share=HELD_OUT, **search)
    except CedaError:
        return None
    return None if checked.checked.empty else checked


def held_out(validation: Validation | None) -> Finding:
    """Whether groups held among patients who had no part in finding them."""
    title, evidence = (
        "Whether it holds",
        Evidence("The held-out check", "/landscape", "Does it hold?"),
    )
    method = f"The search was repeated on {1 - HELD_OUT:.0%} of the patients"
    if validation is None:
        note = (
            f"The check needs groups that {1 - HELD_OUT:.0%} of the patients confirm and that the "
            "rest can test. There are none, so treat any finding above as unchecked."
        )
        return Finding(title, "Nothing could be checked on held-out patients.", notes=(note,))
    verdicts = validation.checked["verdict"]
    same, clear = int((verdicts != OTHER_WAY).sum()), int((verdicts == REPLICATED).sum())
    verdict = "did not hold well"
    if same >= 0.8 * len(verdicts):
        verdict = (
            "mostly held" if 2 * clear > len(verdicts) else "leaned the same way, but unsurely,"
        )
    if clear == len(verdicts):
        verdict = "held"
    found, new = (words.number(100 * distance, 0) for distance in validation.distances)
    notes = (
        f"{method}, and its groups were tried on the other {HELD_OUT:.0%}. Of "
        f"the {words.counted(len(verdicts), 'group')} so found, {same:,} pointed the same way "
        f"and {clear:,} clearly so.",
        f"On average their risk lay {found} points from the overall risk where they were found, "
        f"and {new} among the held-out patients.",
    )
    return Finding(
        title, f"The groups {verdict} in patients who were held out.", evidence, notes=notes
    )


def cautions(cohort: Cohort, limit: int = 0) -> Finding:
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
        if fewer < 100 and not small(fewer, limit):
            who = words.counted(fewer, _unit(cohort))
            text = f"With {who} {kind} the event, only strong factors can show."
            points.append(Point("Few patients", text))
    headline = "Take these as leads to test, not as rules for treating a patient."
    return Finding("What the data cannot say", headline, points=tuple(points))

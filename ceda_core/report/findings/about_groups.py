"""Who is at highest and lowest risk, and whether that held in other patients."""

from typing import Any

import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors.stated import Stated
from ceda_core.analysis.groups.categories import Groups
from ceda_core.analysis.groups.extremes import in_leading_order
from ceda_core.analysis.groups.holding import HELD, HELD_OUT, SPLITS, Holding
from ceda_core.analysis.groups.returning import STEADY
from ceda_core.cohort.model import Cohort
from ceda_core.measures import Measure
from ceda_core.plots.theme import DIRECTION_MARKS
from ceda_core.report.findings.parts import EvidenceLink, Finding, Picture, Point, picture
from ceda_core.report.findings.searches import obstacle

MOST_PICTURES = 2
_GROUPS = EvidenceLink("Every confirmed group", "/groups", "Confirmed groups")


def _title(measure: Measure) -> str:
    return f"{measure.who} highest and lowest {measure.noun}"


def no_groups(cohort: Cohort) -> Finding:
    """Stands in for `groups` where there is an `obstacle`."""
    title = _title(cohort.response.measure)
    return Finding(title, "No group can be confirmed yet.", notes=(str(obstacle(cohort)),))


def groups(found: Groups, top: pd.DataFrame, stated: Stated, limit: int = 0) -> Finding:
    """The highest and lowest risks, among the rows of `top_groups`."""
    measure, title = found.measure, _title(found.measure)
    if found.table.empty:
        note = (
            f"None of the {text.counted(found.tried, 'group')} tried differs by more than chance "
            f"would explain. That does not show that the {measure.noun} is the same in all."
            if found.tried
            else "There are too few patients to test any group."
        )
        return Finding(title, "No group is confirmed.", _GROUPS, notes=(note,))
    pictures: list[Picture] = []
    ends, notes, overall = [], [], found.overall.risk[0]
    for direction, tone, verb in ("+", "higher", "rise"), ("-", "lower", "fall"):
        leading = in_leading_order(top, direction).head(MOST_PICTURES)
        # One that seldom returns never takes the headline from one that does.
        leading = leading.sort_values("expected", ascending=direction == "-")
        rows = sorted(leading.to_dict("records"), key=lambda row: row["returns"] < STEADY)
        pictures += [
            picture(
                measure,
                row["conditions"],
                row["expected"],
                group_figures(row, measure),
                tone,
                overall,
            )
            for row in rows
        ]
        if rows:
            risk = measure.plain(rows[0]["expected"], overall)
            adjusted = (
                f"{risk} in the leading {measure.groups(direction).removesuffix(' groups')} one"
            )
            ends.append(adjusted if found.adjusted_for else f"{verb} to {risk}")
        elif not (found.table["direction"] == direction).any():
            notes.append(f"No group of {measure.side(direction == '+')} is confirmed.")
    counted = f"{text.counted(len(found.table), 'group')} of the {found.tried:,} tried"
    if found.rule == "adjusted":
        notes.append(f"{counted} passed a test that allows for the whole search.")
    else:
        notes.append(
            f"{counted} met the published rule. It ignores the search, so some may be chance."
        )
    if pictures:
        notes.append(_reading(found))
    notes += beside_factors(found, top, stated)
    if limit:
        notes.append(
            "Groups that would reveal a small count are left out, and may be more extreme."
        )
    reach = " and ".join(ends)
    headline = (
        f"In {measure.elsewhere} of the leading groups, expect the {measure.brief} to {reach}."
    )
    if found.adjusted_for:
        headline = f"Of the groups that stand out beyond {found.adjusted_for}, expect {reach}."
    if not ends:
        headline = (
            "The confirmed groups differ in the kind or timing of outcomes, not clearly in "
            f"{measure.noun}."
        )
        directed = found.table["direction"] != "mix"
        if directed.any():
            headline = (
                "Groups are confirmed, but none can be shown without revealing a small count."
            )
        if directed.any() and stated.misleading(found.table)[directed].all():
            headline = "Groups are confirmed, but none of them rests on a confirmed factor alone."
            if not limit:
                strongest = " + ".join(found.table["conditions"][directed].iloc[0])
                notes.append(f"The clearest of them is {strongest}.")
    return Finding(title, headline, _GROUPS, tuple(pictures), notes=tuple(notes))


def beside_factors(found: Groups, top: pd.DataFrame, stated: Stated) -> list[str]:
    """Why the groups that are shown, or those that are not, differ from the stated factors."""
    lines, named = [], {name for factor in stated.factors for name in factor.features}
    shown = dict.fromkeys(name for names in top["features"] for name in names)
    if others := [stated.labels[name] for name in shown if name not in named]:
        lines.append(
            f"Part of a group here, but no confirmed factor: {text.listing(others, last=' and ')}. "
            "A condition can mark patients who fare differently without being the reason for it."
        )
    if aside := int(stated.misleading(found.table).sum()):
        lines.append(
            f"Set aside, but in the full list: {text.counted(aside, 'confirmed group')} "
            "resting on a missing value, a stand-in or a level that itself points the other way."
        )
    return lines


def group_figures(row: Any, measure: Measure) -> str:
    """A group's expected risk, what was observed, and how often it returns."""
    parts = [f"Expect {measure.expected(row)}", f"Observed {measure.observed(row, in_full=True)}"]
    if "adjusted" in row:
        parts.append(f"Adjusted {measure.adjusted(row)}")
    if text.defined(row["returns"]):
        parts.append(f"Returns in {text.roughly(row['returns'])} of samples")
    return ". ".join(parts)


def _reading(found: Groups) -> str:
    noun = found.measure.noun
    sentences = [
        "Each leading group adds to the others of its direction.",
        f"An expected {noun} allows for the group's having been picked for standing out.",
    ]
    if found.rule == "adjusted":
        sentences.append(
            "A group returns if four fifths of the patients would confirm all its conditions "
            "again, and the headline is about those that mostly do."
        )
    if found.adjusted_for:
        sentences.append(
            f"▲ and ▼ compare patients alike in {found.adjusted_for}, so a ▲ group's own {noun} "
            f"can lie below the overall one, and a ▼ group's above it. The adjusted {noun} is what "
            f"it would be with everyone's {found.adjusted_for}."
        )
    return " ".join(sentences)


def held_out(checked: Holding | None) -> Finding:
    """Whether the groups that are shown held among patients who had no part in finding them."""
    title = "Whether it holds"
    if checked is None:
        note = "No group is shown, so there is none to check."
        return Finding(title, "Nothing could be checked on held-out patients.", notes=(note,))
    held = checked.table[checked.table["verdict"] == HELD].sort_values("direction", kind="stable")
    headline, rest = "No group above could be confirmed in held-out patients.", "These groups are"
    if len(held):
        headline = f"{text.counted(len(held), 'group')} above held in patients who were left out."
        rest = "Any group above that is not named here is"
    points = tuple(
        Point(f"{DIRECTION_MARKS[direction]} {HELD}", " + ".join(conditions))
        for direction, conditions in zip(held["direction"], held["conditions"], strict=True)
    )
    alike = f", given their {checked.adjusted_for}" if checked.adjusted_for else ""
    notes = [
        f"The patients were split {SPLITS} times. To pass, a group had to stand out from the whole "
        f"search in {1 - HELD_OUT:.0%} of them and then differ clearly in the other "
        f"{HELD_OUT:.0%}{alike}, in at least half of the splits."
    ]
    if len(held) < len(checked.table):
        notes.append(
            f"{rest} unconfirmed: there were too few patients both to find and to test "
            f"{'it' if points else 'them'}."
        )
    else:
        headline = "Every group above held in patients who were left out."
    if (held["returns"] < STEADY).any():
        notes.append(
            "A group that holds but seldom returns does stand out, though one of its conditions "
            "may add little."
        )
    evidence = EvidenceLink("The held-out check", "/landscape", "Does it hold?")
    return Finding(title, headline, evidence, points=points, notes=tuple(notes))

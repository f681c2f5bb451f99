"""Who is at highest and lowest risk, and whether that held in other patients."""

from typing import Any

import pandas as pd

from ceda_core import text
from ceda_core.analysis.groups.categories import Groups
from ceda_core.analysis.groups.validation import OTHER_WAY, REPLICATED, Validation
from ceda_core.cohort.model import Cohort
from ceda_core.report.findings.parts import EvidenceLink, Finding, Picture, exact_risk, picture
from ceda_core.report.findings.searches import HELD_OUT, obstacle
from ceda_core.text import of_100

MOST_PICTURES = 2
GROUPS_TITLE = "Who is at highest and lowest risk"
_GROUPS = EvidenceLink("Every confirmed group", "/groups", "Confirmed groups")


def no_groups(cohort: Cohort) -> Finding:
    """Stands in for `groups` where there is an `obstacle`."""
    return Finding(GROUPS_TITLE, "No group can be confirmed yet.", notes=(str(obstacle(cohort)),))


def groups(found: Groups, top: pd.DataFrame, limit: int = 0) -> Finding:
    """The highest and lowest risks, among the rows of `top_groups`."""
    if found.table.empty:
        note = (
            f"None of the {text.counted(found.tried, 'group')} tried differs by more than chance "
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
        pictures += [
            picture(row.conditions, row.risk, row.at_least, exact_risk(row), tone) for row in rows
        ]
        if rows:
            ends.append(f"{verb} to {of_100(rows[0].risk, rows[0].at_least)} of 100")
        elif not (found.table["direction"] == direction).any():
            notes.append(f"No group of {tone} risk is confirmed.")
    counted = f"{text.counted(len(found.table), 'group')} of the {found.tried:,} tried"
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
            headline = (
                "Groups are confirmed, but none can be shown without revealing a small count."
            )
    return Finding(GROUPS_TITLE, headline, _GROUPS, tuple(pictures), notes=tuple(notes))


def held_out(validation: Validation | None) -> Finding:
    """Whether groups held among patients who had no part in finding them."""
    title, evidence = (
        "Whether it holds",
        EvidenceLink("The held-out check", "/landscape", "Does it hold?"),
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
    found, new = (text.number(100 * distance, 0) for distance in validation.distances)
    notes = (
        f"{method}, and its groups were tried on the other {HELD_OUT:.0%}. Of "
        f"the {text.counted(len(verdicts), 'group')} so found, {same:,} pointed the same way "
        f"and {clear:,} clearly so.",
        f"On average their risk lay {found} points from the overall risk where they were found, "
        f"and {new} among the held-out patients.",
    )
    return Finding(
        title, f"The groups {verdict} in patients who were held out.", evidence, notes=notes
    )

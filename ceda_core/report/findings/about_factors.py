"""Which factors matter, and where they act differently."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors import contingency
from ceda_core.analysis.factors.ranking import Ranking
from ceda_core.analysis.perspectives.suggestions import Perspectives
from ceda_core.cohort.model import Cohort
from ceda_core.report.disclosure.release import Release
from ceda_core.report.findings.parts import EvidenceLink, Finding, Point, exact_risk
from ceda_core.report.findings.searches import REPEATS, obstacle
from ceda_core.text import of_100

MOST_FACTORS, MOST_PERSPECTIVES = 4, 2
_listed = partial(text.listing, most=5, last=" and ")


def factors(cohort: Cohort, ranking: Ranking, release: Release | None = None) -> Finding:
    """The factors that matter."""
    title, evidence = "What matters", EvidenceLink("The full ranking", "/factors", "Ranking")
    if not ranking.permutations:
        return Finding(title, "No factor can be confirmed.", evidence, notes=(REPEATS,))
    rows = _stated(ranking)
    if not rows:
        note = (
            f"None of the {text.counted(len(ranking.table), 'feature set')} tried stands out as a "
            "factor by more than chance would explain. Weaker effects may still exist: more "
            "patients or fewer features would help to show them."
        )
        return Finding(title, "No factor is confirmed.", evidence, notes=(note,))
    names = [ranking.name(row.features) for row in rows]
    headline = f"{names[0]} is the only confirmed factor."
    if len(rows) > 1:
        headline = f"{names[0]} says most about the outcome, followed by {_listed(names[1:3])}."
    release = release or Release.of(cohort)
    points = [_factor(release, ranking, row) for row in rows[:MOST_FACTORS]]
    notes = [f"Also confirmed: {_listed(names[MOST_FACTORS:])}."] if rows[MOST_FACTORS:] else []
    if repeats := [ranking.labels[name] for row in rows for name in row.repeated_by]:
        notes.append(f"Linked too, but mostly repeating a stronger factor: {_listed(repeats)}.")
    return Finding(title, headline, evidence, points=tuple(points), notes=tuple(notes))


def _stated(ranking: Ranking) -> list[Any]:
    """An interaction counts for what it adds, or a strong member would carry it to the top."""
    rows: list[Any] = list(ranking.selected.itertuples())
    return sorted(rows, key=lambda row: -min(row.adjusted_drop, row.sce_drop))


def factor_table(cohort: Cohort, ranking: Ranking) -> pd.DataFrame:
    """The factors that `factors` states, with their levels of `lower` and `higher` risk."""
    rows = []
    for row in _stated(ranking):
        ends = None if obstacle(cohort) else _ends(contingency(cohort, row.features).rows)
        rows.append((row.features, *((end.levels for end in ends) if ends else ((), ()))))
    return pd.DataFrame(rows, columns=["features", "lower", "higher"])


def _ends(rows: pd.DataFrame) -> tuple[Any, Any] | None:
    """Judged by the near end of its interval, a handful of patients is seldom the extreme."""
    if (rows := rows.dropna(subset="risk")).empty:
        return None
    ends = pd.concat([rows.nsmallest(1, "risk_high"), rows.nlargest(1, "risk_low")])
    low, high = ends.itertuples()
    return (low, high) if ends["risk"].iloc[0] < ends["risk"].iloc[1] else None


def _factor(release: Release, ranking: Ranking, row: Any) -> Point:
    name = ranking.name(row.features)
    together = "These matter together. " * (row.role == "interaction")
    if span := _span(release, row.features):
        return Point(name, together + span[0], span[1])
    hidden = release.limit and release.cohort.response.adverse is not None
    return Point(
        name,
        f"{together}The outcome differs between its levels.",
        "Their risks rest on small counts, so they are hidden." if hidden else "",
    )


def _span(release: Release, features: Sequence[str]) -> tuple[str, str] | None:
    """From the lowest risk among some categories to the highest, roughly and exactly."""
    table = None if obstacle(release.cohort) else release.merged(features, "risk")
    if table is None or (ends := _ends(table.rows)) is None:
        return None
    low, high = ends
    return (
        f"Risk runs from {of_100(low.risk, low.at_least)} of 100 ({low.levels[0]}) to "
        f"{of_100(high.risk, high.at_least)} of 100 ({high.levels[0]}).",
        f"{exact_risk(low)}; against {exact_risk(high)}.",
    )


def differences(whole: Cohort, found: Perspectives | None) -> Finding:
    """Where the factors themselves act differently. `found` is None if nothing can be tested."""
    title = "Where the cohort differs"
    evidence = EvidenceLink("Suggested perspectives", "/perspectives", "Suggestions")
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

"""Which factors matter, and where they act differently."""

from collections.abc import Sequence
from functools import partial

from ceda_core import text
from ceda_core.analysis.factors.spans import RiskSpan, span_of
from ceda_core.analysis.factors.stated import LEADING, Factor, Stated
from ceda_core.analysis.factors.tables import categorise
from ceda_core.analysis.perspectives.suggestions import Perspectives
from ceda_core.analysis.searching import MANY_PATIENTS
from ceda_core.cohort.model import Cohort
from ceda_core.measures import Measure
from ceda_core.report.disclosure.release import Release
from ceda_core.report.findings.parts import EvidenceLink, Finding, Point
from ceda_core.report.findings.searches import REPEATS, obstacle

MOST_PERSPECTIVES = 2
SLIGHT = 0.2
"""A factor is slight if it moves the risk by less than this, in log odds or their like."""
_listed = partial(text.listing, most=5, last=" and ")


def factors(cohort: Cohort, stated: Stated, release: Release | None = None) -> Finding:
    """The factors that matter."""
    title, evidence = "What matters", EvidenceLink("The full ranking", "/factors", "Ranking")
    if not stated.tried:
        return Finding(title, "No factor can be confirmed.", evidence, notes=(REPEATS,))
    beyond = f"beyond {covariates}" if (covariates := cohort.study.adjusted_for) else ""
    if not stated.factors:
        none = (
            f"None of the {text.counted(stated.tried, 'feature set')} tried stands out as a "
            "factor by more than chance would explain. Weaker effects may still exist: more "
            "patients or fewer features would help to show them."
        )
        headline = f"No factor is confirmed {beyond}".strip() + "."
        return Finding(title, headline, evidence, notes=tuple(unstated(stated)) or (none,))
    release = release or Release.of(cohort)
    measure = cohort.response.measure
    overall = cohort.response.risk_of().risk[0] if cohort.response.adverse is not None else 1
    spans = [_admitted(release, factor) for factor in stated.factors[:LEADING]]
    points = [
        _point(release, stated, factor, span, overall)
        for factor, span in zip(stated.factors, spans, strict=False)
    ]
    first, *next_ = (point.name for point in points[:3])
    verdict = "is the only confirmed factor"
    if next_:
        verdict = f"says most about the outcome, followed by {_listed(next_)}"
    headline, notes, weaker = f"{first} {verdict}.", [], stated.factors[LEADING:]
    slight = []
    if cohort.n >= MANY_PATIENTS:
        if spans[0] and measure.is_absolute:
            ends = " to ".join(_plainly(measure, spans[0], overall))
            subject = text.capitalised(measure.brief)
            headline = f"{subject} runs from {ends} with {first}, which {verdict}."
        least = measure.unscaled(measure.scaled(overall) + SLIGHT) - overall
        slight = [each for each in weaker if each.gap < least]
    if beyond:
        headline = f"{text.capitalised(beyond)}: {headline}"
    held = [covariates] * bool(covariates)
    if any(factor.given for factor, span in zip(stated.factors, spans, strict=False) if span):
        names = [each.features[0] for each in stated.factors]
        above = all(set(f.given) <= set(names[:at]) for at, f in enumerate(stated.factors))
        held.append("the factors above it" if above else "the other factors")
    if held and any(spans):
        notes.append(f"Each is given with {' and '.join(held)} held equal.")
    for lead, some in (
        ("Also confirmed", [each for each in weaker if each not in slight]),
        ("Confirmed, but slight", slight),
    ):
        if some:
            notes.append(f"{lead}: {_listed(stated.name(each.features) for each in some)}.")
    if cohort.n >= MANY_PATIENTS:
        notes.append("Among so many patients even a slight difference beats chance: go by size.")
    notes += unstated(stated)
    return Finding(title, headline, evidence, points=tuple(points), notes=tuple(notes))


def unstated(stated: Stated) -> list[str]:
    """Why the rest of what beats chance in the ranking is not among the factors."""
    lines = {
        "repeats": "Linked too, but mostly repeating a confirmed factor: {}.",
        "unclear": "Linked too, but not clearly once the other factors are held equal: {}.",
        "competing": "Linked through the competing event, and not clearly to the event itself: "
        "{}. A competing event leaves less time for it, which can look like protection.",
        "recorded": "Whether it was recorded goes with the outcome, but its known values do not "
        "clearly: {}. That may reflect who was tested.",
        "unweighed": "Linked too, but past the number that can be weighed together: {}.",
    }
    named = {
        why: [stated.name(o.features) for o in stated.left_out if o.why == why] for why in lines
    }
    said = [lines[why].format(_listed(names)) for why, names in named.items() if names]
    if stated.discoveries > len(stated.singles):
        said.append(
            f"As leads, {text.counted(stated.discoveries, 'feature')} pass at a false discovery "
            "rate of 5%: about one in twenty of them is expected to be chance."
        )
    return said


def remarks(measure: Measure, factor: Factor, span: RiskSpan | None, overall: float) -> list[str]:
    """What a factor's two risks leave unsaid."""
    lines = []
    if span and span.reversed:
        lines.append(
            f"As observed it is the other way round ({_as_observed(measure, span, overall)}), "
            f"because these patients also differ in {_listed(span.held)}."
        )
    elif span and span.disagrees and measure.is_absolute:
        equal = f"That holds {_listed(span.held)} equal. " * bool(span.held)
        lines.append(f"{equal}As observed: {_as_observed(measure, span, overall)}.")
    if factor.by_spread:
        lines.append("The outcome's spread differs between its levels, but not clearly its mean.")
    if factor.by_competing:
        lines.append("The lower end comes from the competing event, which leaves less time.")
    differing = [f"“{kind}”" for kind, differs in factor.kinds if differs]
    if 0 < len(differing) < len(factor.kinds):
        lines.append(f"What clearly differs is {_listed(differing)}.")
    return lines


def _as_observed(measure: Measure, span: RiskSpan, overall: float) -> str:
    ends = span.lower, span.higher
    return " and ".join(measure.plain(e.observed, overall, e.observed_at_least) for e in ends)


def _admitted(release: Release, factor: Factor) -> RiskSpan | None:
    """A factor's span among the rows that the ledger admits, with the others merged."""
    cohort = release.cohort
    if not release.limit or factor.span is None:
        return factor.span
    merged = release.merged_feature(factor.features, "risk")
    levels = categorise(cohort, factor.features)[1]
    if len(merged.levels) == len(levels):
        return factor.span
    whole = {" · ".join(each): each for each in levels}
    named = [whole.get(level, (level,)) for level in merged.levels]
    return span_of(cohort, merged.codes, named, [*map(cohort.feature, factor.given)])


def _plainly(measure: Measure, span: RiskSpan, overall: float) -> Sequence[str]:
    return [measure.plain(end.risk, overall, end.at_least) for end in (span.lower, span.higher)]


def _point(
    release: Release, stated: Stated, factor: Factor, span: RiskSpan | None, overall: float
) -> Point:
    lines, detail = ["These matter together."] * (len(factor.features) > 1), ""
    measure = release.cohort.response.measure
    if span:
        ends = span.lower, span.higher
        lower, higher = (stated.cell(factor.features, end.levels) for end in ends)
        low, high = _plainly(measure, span, overall)
        said = f"{text.capitalised(measure.brief)} runs from {low} ({lower}) to {high} ({higher})."
        detail = "; ".join(
            f"{measure.interval(end.risk_low, end.risk_high)}, {measure.basis(end.events, end.n)}"
            for end in ends
        )
        if span.odds_ratio:
            said = f"Odds ratio {text.ratio(*span.odds_ratio)} for {higher} against {lower}."
            detail = ", against ".join(measure.basis(end.events, end.n) for end in ends[::-1])
        lines.append(said)
        detail = f"{'95% intervals: ' * (not span.odds_ratio)}{detail}."
    elif not factor.by_spread:
        lines.append("The outcome differs between its levels.")
        if release.limit and factor.span:
            detail = "Their figures rest on small counts, so they are hidden."
    lines += remarks(measure, factor, span, overall)
    return Point(stated.name(factor.features), " ".join(lines), detail)


def differences(whole: Cohort, found: Perspectives | None) -> Finding:
    """Where the factors themselves act differently. `found` is None if nothing can be tested."""
    title = "Where the cohort differs"
    evidence = EvidenceLink("Suggested perspectives", "/perspectives", "Suggestions")
    if found is None:
        return Finding(title, "This cannot be tested yet.", notes=(str(obstacle(whole)),))
    if found.note:
        note = "These data cannot support a model with two features and their product."
        return Finding(
            title,
            "Whether factors act differently in parts of the cohort could not be tested.",
            evidence,
            notes=(note,),
        )
    table, narrowed = found.table, tuple(filter(None, [found.modifiers.narrowed]))
    singles = table[(table["order"] == 1) & table["modified"].map(bool)]
    if singles.empty:
        note = "Such differences take many patients to show, so some may have been missed."
        return Finding(
            title,
            "No factor clearly acts differently in one part of the cohort than in another.",
            evidence,
            notes=(note, *narrowed),
        )
    points: list[Point] = []
    told: set[str] = set()
    for (name,), modified, reason in singles[["features", "modified", "reason"]].to_numpy():
        # Two features modify each other, and the pair is told once.
        if modified[0] not in told:
            points.append(Point(found.labels[name], reason))
            told.add(name)
    headline = f"It is worth looking at patients separately by {points[0].name}."
    held = f", adjusted for {covariates}" if (covariates := whole.study.adjusted_for) else ""
    notes = (
        f"This is about the whole cohort, and compares {found.effect.plural}{held}.",
        *narrowed,
    )
    return Finding(title, headline, evidence, points=tuple(points[:MOST_PERSPECTIVES]), notes=notes)

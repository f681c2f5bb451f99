"""Table 2: events and patients, with the regression's crude and adjusted ratios."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.factors import rank, stated_factors
from ceda_core.analysis.regression import Regression, regress
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, numbers
from ceda_core.columns.feature import MISSING, Feature
from ceda_core.recipe import Recipe
from ceda_core.report.disclosure.ledger import Mask
from ceda_core.report.disclosure.release import MOST_NAMED, Release, together
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.parts import Column, Table
from ceda_core.report.tables.baseline import UNKNOWN
from ceda_core.report.tables.results import count_headings, over

REFERENCE = "Reference"
_CRUDE = ("crude_ratio", "crude_low", "crude_high")
_OWN = ("ratio", "low", "high", "p_value")
MOST_FEATURES, PICKED = 60, 20
PICKED_NOTE = "These features were picked by the search, so their associations are overstated."


def tabled_features(cohort: Cohort, recipe: Recipe) -> tuple[list[str], bool]:
    """The features of Tables 1 and 2, and whether the search picked them."""
    wanted = set(recipe.sharing.features).intersection(cohort.names)
    if picked := not wanted and len(cohort.names) > MOST_FEATURES:
        options = recipe.search.model_dump(include={"max_order", "seed"})
        stated = work.reuse(stated_factors, cohort, **options)
        ranked = work.reuse(rank, cohort, **options).table.query("order == 1")["features"]
        sets = [*(factor.features for factor in stated.factors), *ranked.head(PICKED)]
        wanted = set([*dict.fromkeys(name for names in sets for name in names)][:PICKED])
    wanted = wanted | set(cohort.study.unsearched) if wanted else set(cohort.names)
    return [name for name in cohort.names if name in wanted], picked


class TermLine(NamedTuple):
    """A row of the table."""

    feature: Feature
    name: str
    members: Mask | None
    """None if they are too few to show."""
    term: dict[Any, Any] | None
    """Its row of `Regression.table`, or None for a reference. A refused figure is `HIDDEN`."""


class Model(NamedTuple):
    """The dashboard's regression, and its rows as far as they are admitted."""

    fitted: Regression
    lines: list[TermLine]
    absorbs: bool
    """Whether some unknown values are counted with another level."""
    rebased: bool
    """Whether a feature has another reference than on the dashboard."""

    @property
    def adjusts(self) -> bool:
        """Whether its `ratio` holds other features equal."""
        fitted = self.fitted
        return not fitted.problem and fitted.held != () and fitted.table["feature"].nunique() > 1

    @property
    def notes(self) -> list[str]:
        """How it was fitted. The regression's own reason for smaller models has a count in it."""
        held, notes = self.fitted.held, self.fitted.notes
        if held is None:
            return list(notes)
        lead = "The events are too few for one model of all these features."
        if held:
            lead += (
                f" So each is adjusted for the strongest, {text.listing(held, 99, last=' and ')}, "
                "whose own effects may be overstated."
            )
        return [lead, *notes[1:]]


def _modelled(cohort: Cohort, features: Sequence[str]) -> list[Feature]:
    if cohort.response.adverse is None or cohort.study.untestable:
        return []
    held = cohort.study.unsearched
    return [f for f in map(cohort.feature, features) if f.name not in held and not f.derived]


def _fit(cohort: Cohort, chosen: Iterable[Feature], seed: int, **more: Any) -> Regression:
    by_name, held = {each.name: each for each in chosen}, cohort.study.unsearched
    kept = (by_name.get(f.name, f) for f in cohort.features if f.name in by_name or f.name in held)
    features = tuple(kept)
    # A cohort keeps its fingerprint, which takes a while to find for a long table.
    own = cohort if features == cohort.features else replace(cohort, features=features)
    return work.reuse(regress, own, seed=seed, **more)


def regression(cohort: Cohort, features: Sequence[str], seed: int) -> Regression | None:
    """The dashboard's regression on some features, if there is any to fit."""
    return _fit(cohort, own, seed) if (own := _modelled(cohort, features)) else None


def admitted_model(release: Release, features: Sequence[str], seed: int) -> Model | None:
    """The regression on some features. A crude ratio and its interval would give their counts."""
    cohort = release.cohort
    if not ((own := _modelled(cohort, features)) and release.total("risk")):
        return None
    refused, absorbed = {}, {}
    for feature in own:
        with release.ledger.introducing(feature.name):
            refused[feature.name], merged = _refused(release, feature)
        if merged:
            absorbed[feature.name] = merged

    if (fitted := _fit(cohort, own, seed)).table.empty:
        return None
    if references := dict(_references(own, _by_feature(fitted), refused)):
        fitted = _fit(cohort, own, seed, references=references)
    terms = _by_feature(fitted)
    coarser = _by_feature(_fit(cohort, absorbed.values(), seed)) if absorbed else {}
    lines: list[TermLine] = []
    for feature in (each for each in own if each.name in terms):
        rows = list(_lines(feature, terms[feature.name], refused[feature.name]))
        if merged := absorbed.get(feature.name):
            # Without other features, an adjusted ratio is the crude one.
            alone = len(terms) == 1 or fitted.held in ((), (feature.label,))
            rows = list(_absorbing(rows, merged, coarser.get(feature.name, []), alone))
        lines += rows
    return Model(fitted, lines, bool(absorbed), bool(references))


def _by_feature(fitted: Regression) -> dict[Any, list[dict]]:
    terms: dict[Any, list[dict]] = {}
    for term in fitted.table.to_dict("records"):
        terms.setdefault(term["feature"], []).append(term)
    return terms


def _references(
    features: list[Feature], terms: dict[Any, list[dict]], refused: dict[str, set[str]]
) -> Iterator[tuple[str, str]]:
    """A refused reference would hide all its feature's ratios, so the largest level replaces it."""
    for feature in features:
        own, hidden = terms.get(feature.name, []), refused[feature.name]
        shown = [t["level"] for t in own if t["reference"] in hidden and t["level"] not in hidden]
        if len(shown) > 1:
            sizes = dict(zip(feature.levels, np.bincount(feature.codes), strict=False))
            yield feature.name, max(shown, key=(sizes | {MISSING: 0}).__getitem__)


def _present(feature: Feature) -> list[int]:
    return np.flatnonzero(np.bincount(feature.codes)).tolist()


def _refused(release: Release, feature: Feature) -> tuple[set[str], Feature | None]:
    """The levels whose counts are refused or, if it is enough, the feature with Missing merged."""
    if is_measure(feature):
        unknown = np.isnan(numbers(feature)).astype(np.intp)
        few = unknown.any() and not release.admit_all(unknown, "risk", [feature.name])
        return {MISSING} if few else set(), None
    merged = release.merged_feature([feature.name], "risk")
    refused = {feature.levels[code] for code in _present(feature)} - set(merged.levels)
    if len(refused) == 2 and MISSING in refused and len(merged.levels) > 1:
        return set(), replace(merged, name=feature.name)
    return refused, None


def _lines(feature: Feature, terms: list[dict], refused: set[str]) -> Iterator[TermLine]:
    if is_measure(feature):
        for term in terms:
            if not term["marks_missing"]:
                yield TermLine(feature, term["term"], np.ones(len(feature.codes), bool), term)
            else:
                members = None if refused else np.isnan(numbers(feature))
                yield TermLine(
                    feature, f"{UNKNOWN}, against known", members, _unless(refused, term)
                )
        return
    by_level = {term["level"]: term for term in terms}
    levels = {feature.levels[code]: code for code in _present(feature)}
    # The name of a level that few patients have could point to them.
    unnamed = refused if len(refused) > MOST_NAMED else set()
    for level in (each for each in levels if each not in unnamed):
        own, members = by_level.get(level), feature.codes == levels[level]
        own = own and _unless(refused & {level, own["reference"]}, own)
        yield TermLine(
            feature,
            UNKNOWN if level == MISSING else level,
            None if level in refused else members,
            own,
        )
    if unnamed:
        yield TermLine(feature, together(sorted(unnamed)), None, _unless(True, terms[0]))


def _unless(refused: object, term: dict) -> dict:
    return dict.fromkeys(term, HIDDEN) if refused else term


def _absorbing(
    lines: list[TermLine], merged: Feature, coarser: list[dict], alone: bool
) -> Iterator[TermLine]:
    """The known levels, with the counts and crude ratios of the merged ones."""
    by_level, known = {term["level"]: term for term in coarser}, lines[:-1]
    reference = next((at for at, line in enumerate(known) if line.term is None), None)
    alike = reference is not None and merged.levels[reference] not in by_level
    for at, (line, level) in enumerate(zip(known, merged.levels, strict=True)):
        own = by_level.get(level, {}) if alike else {}
        crude = {name: own.get(name, HIDDEN) for name in _CRUDE}
        term = line.term and line.term | crude | dict.fromkeys(_OWN * alone, HIDDEN)
        yield TermLine(line.feature, level, merged.codes == at, term)


def _events(release: Release, model: Model) -> tuple[Mask, bool]:
    """The model's events if every row's are admitted, or else those up to the horizon."""
    response = release.cohort.response
    events = response.likelihood(all_follow_up=True).events
    if (events == response.likelihood().events).all():
        return response.events, True

    def admitted() -> bool:
        later, fine = events & ~response.events, True
        for feature, _, members, _ in model.lines:
            if fine and members is not None:
                with release.ledger.introducing(feature.name):
                    fine = all(
                        release.admit(members & each, "size", [feature.name])
                        for each in (later, ~events)
                    )
        return fine

    with release.ledger.trial():
        possible = admitted()
    return (events, True) if possible and admitted() else (response.events, False)


def ratios(release: Release, model: Model, chosen: str) -> Table:
    """A row for each level, the reference among them, and for each number."""
    fitted, measure = model.fitted, release.cohort.response.measure
    kinds = {"crude_": "Crude"}
    if fitted.adjusted_for:
        kinds["adjusted_"] = "Adjusted for the covariates"
    if model.adjusts:
        kinds[""] = "Fully adjusted" if fitted.adjusted_for else "Adjusted"
    events, complete = _events(release, model)
    titles = {
        f"{prefix}{end}": f"{title}{suffix}"
        for prefix, title in kinds.items()
        for end, suffix in (("ratio", ""), ("low", ", 95% from"), ("high", ", 95% to"))
    } | ({} if fitted.problem else {"p_value": text.p_heading()})
    rows, (heading, counted), count = [], count_headings(measure), np.count_nonzero
    for feature, name, members, term in model.lines:
        told = {} if members is None else {"events": count(members & events), "n": count(members)}
        own = [term[c] if term else REFERENCE * c.endswith("ratio") for c in titles]
        rows.append([feature.label, name, *(told.get(c, HIDDEN) for c in counted), *own])
    frame = pd.DataFrame(rows, columns=["Feature", "Level", *counted.values(), *titles.values()])
    columns: dict[str, Column] = {heading: (over, *counted.values())}
    for title in kinds.values():
        ends = f"{title}, 95% from", f"{title}, 95% to"
        columns[f"{fitted.effect.name}, {title.lower()} (95% CI)"] = (
            fitted.effect.text,
            title,
            *ends,
        )
    if not fitted.problem:
        columns[text.p_heading()] = partial(text.p_value, undefined=""), text.p_heading()
    note = [f"{fitted.model} regression.", *model.notes]
    if fitted.problem:
        note.append("One model of all these features cannot be estimated. Choose fewer for it.")
    elif model.adjusts and fitted.held is None:
        note.append(f"“{kinds['']}” holds the table's other features equal too.")
    if not fitted.problem:
        note.append(
            f"The tests are of the last {fitted.effect.noun}, and do not allow for their number."
        )
    if model.absorbs:
        note.append("Where Missing is merged with a level, adjusted models still keep it apart.")
    if model.rebased:
        note.append("Where the usual reference is hidden, the largest level takes its place.")
    if not complete:
        note.append(
            "Events are counted up to the horizon, since the later ones are too few to show."
        )
    outcome = text.in_sentence(release.cohort.response.label).removeprefix("time to ")
    caption = f"{text.capitalised(fitted.effect.plural)} for {outcome}"
    return Table.of("Ratios", caption, " ".join([*note, chosen]), frame, columns, nested=True)

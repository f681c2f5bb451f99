"""The tables of what the searches found, and of the cut points that they used."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import text
from ceda_core.analysis.factors.ranking import Ranking
from ceda_core.analysis.factors.stated import Stated
from ceda_core.analysis.groups.categories import Groups
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review
from ceda_core.measures import Measure
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN, blanked_groups, rounded_rest
from ceda_core.report.parts import Column, Table

MOST_SETS, _PRINTED = 5000, 15


class Figures:
    """Gathers a result's columns under their headings, with how a page words them."""

    def __init__(self, table: pd.DataFrame, measure: Measure, labels: dict[str, Any]) -> None:
        self.table, self.measure = table, measure
        self._exact: dict[str, Any] = dict(labels)
        self._printed: dict[str, Column] = {}
        self._percents: set[str] = set()

    def add(self, heading: str, write: Any, **columns: str) -> None:
        """A printed column, from columns of the result with their headings in the workbook."""
        self._exact |= {title: self.table[name].tolist() for name, title in columns.items()}
        self._printed[heading] = write, *columns.values()

    def counts(self) -> None:
        """Events and patients or, for a mean, patients."""
        heading, titles = count_headings(self.measure)
        self.add(heading, over, **titles)

    def estimate(self, name: str, title: str, *, interval: bool = True) -> None:
        """One of the measure's values. One that is only a lower bound is given in words."""
        measure, ends = self.measure, {f"{name}_low": "from", f"{name}_high": "to"}
        columns = {name: title} | {c: f"{title}, 95% {end}" for c, end in ends.items() if interval}
        write: Any = measure.estimate if interval else measure.value
        self.add(title + " (95% CI)" * interval, write, **columns)
        self._percents |= set(columns.values()) if measure.tickformat.endswith("%") else set()
        if name.endswith("risk"):
            for at, bound in enumerate(self.table[name.replace("risk", "at_least")]):
                if bound is True and not isinstance(self._exact[title][at], str):
                    figures = (self._exact[each][at] for each in columns.values())
                    self._exact[title][at] = write(*figures, at_least=True)

    def made(self, title: str, caption: str, note: str, **options: Any) -> Table:
        """The table."""
        frame, percents = pd.DataFrame(self._exact), frozenset(self._percents)
        return Table.of(title, caption, note, frame, self._printed, percents=percents, **options)


def count_headings(measure: Measure) -> tuple[str, dict[str, str]]:
    """Like "Events / patients", and the heading of each of its columns in the workbook."""
    nouns = {**measure.tallied, "n": "patients"}
    titles = {column: noun.capitalize() for column, noun in nouns.items()}
    return " / ".join(nouns.values()).capitalize(), titles


def over(*counts: int) -> str:
    """Like "7 / 41"."""
    return " / ".join(map(text.count, counts))


def _against_expected(figures: Figures) -> None:
    if "observed_over_expected" in figures.table:
        title = "Observed ÷ expected"
        figures.add(title, partial(text.number, decimals=2), observed_over_expected=title)


def levels(release: Release, sets: Sequence[Sequence[str]], stated: Stated) -> Table | None:
    """The outcome at each level of some features or sets of them."""
    found = filter(None, (release.merged(features, "risk") for features in sets))
    if not (tables := [each.rows.assign(label=each.labels[0]) for each in found]):
        return None
    table, measure = pd.concat(tables), release.cohort.response.measure
    names = {"Feature": list(table["label"]), "Level": [each[0] for each in table["levels"]]}
    figures, notes = Figures(table, measure, names), []
    figures.counts()
    figures.estimate("risk", measure.heading)
    if covariates := release.cohort.study.adjusted_for:
        figures.estimate("adjusted", f"Adjusted {measure.noun}")
        _against_expected(figures)
        notes.append(f"The adjusted {measure.noun} is standardised for {covariates}.")
    if turned := text.listing(map(stated.name, stated.reversed), last=" and "):
        notes.append(
            f"With the other factors held equal, the observed order turns round for {turned}."
        )
    others = " and by sub-collection" * any(each not in stated.singles for each in sets)
    caption = f"{measure.title}, by confirmed factor{others}"
    title = f"{measure.heading} by level"
    return figures.made(title, caption, " ".join(notes), nested=True, most=60, key="levels")


def ranking(release: Release, ranked: Ranking, stated: Stated) -> Table:
    """The stated factors, the other single features, then the sets that rank best."""
    found = ranked.table["features"][ranked.table["role"].isin(["major", "interaction"])]
    places = dict(zip(found, found.index, strict=True))
    chosen = [places[factor.features] for factor in stated.factors]
    others = ranked.table.drop(chosen).sort_values("order", kind="stable", key=lambda o: o > 1)
    table = pd.concat([ranked.table.loc[chosen], others.head(MOST_SETS)])
    rare = not Release.of(release.cohort, release.limit).total("outcomes")
    secret = [rare or _solves_a_cell(release, names) for names in table["features"]]
    frame = pd.DataFrame(
        {
            "Features": [ranked.name(features) for features in table["features"]],
            "Role": table["role"].astype(object).fillna("not tested").str.capitalize(),
            "Adjusted drop": table["adjusted_drop"].round(4),
            "CE": table["ce"].round(4).astype(object).mask(np.array(secret, bool), HIDDEN),
            text.p_heading(): table["p_value"],
        }
    )
    entropy = partial(text.number, decimals=4)
    figures = ["Adjusted drop", "CE"][: 1 if all(secret[:_PRINTED]) else 2]
    columns: dict[str, Column] = {name: (entropy, name) for name in figures}
    columns[text.p_heading()] = partial(text.shuffled_p, least=ranked.least_p), text.p_heading()
    note = (
        "The stated factors come first, then the other single features. A role does not hold the "
        "other factors equal, so not every major feature is stated. The adjusted drop is the "
        "uncertainty that is removed beyond chance"
        f"{', and conditional entropy (CE) is what is left' * ('CE' in columns)}. The tests allow "
        "for the whole search."
    )
    if ranked.adjusted_for:
        note += f" All figures are beyond what is explained by {ranked.adjusted_for}."
    caption = "Features, by how much they say about the outcome"
    return Table.of("Ranking", caption, note, frame, columns, labels=2, most=_PRINTED)


def _solves_a_cell(release: Release, features: Sequence[str]) -> bool:
    """An entropy is one more equation about a table, which could give a cell that is hidden."""
    if len(features) > 1 or not release.limit:
        return release.refused(features)
    with release.ledger.trial():
        return not release.admit_table(features, "outcomes")


def groups(release: Release, found: Groups, top: pd.DataFrame) -> Table:
    """Every confirmed group. Those in `top` are admitted already."""
    hidden = release.hidden_groups(found.table) & ~found.table.index.isin(top.index)
    table = rounded_rest(blanked_groups(found.table, hidden), found.table, release).table
    table = table.iloc[np.argsort(~table.index.isin(top.index), kind="stable")]
    measure = release.cohort.response.measure
    names = {
        "Patients with": [" + ".join(conditions) for conditions in table["conditions"]],
        "Direction": list(map(measure.direction, table["direction"])),
    }
    figures = Figures(table, measure, names)
    figures.estimate("expected", f"Expected {measure.noun}")
    figures.counts()
    figures.estimate("risk", f"Observed {measure.noun}", interval=False)
    note = f"The expected {measure.noun} allows for the group's having been picked."
    if covariates := release.cohort.study.adjusted_for:
        figures.estimate("adjusted", f"Adjusted {measure.noun}", interval=False)
        note += f" The direction and the adjusted {measure.noun} hold {covariates} equal."
    if found.rule == "adjusted":
        figures.add("Returns", text.roughly, returns="Returns")
        note += " “Returns” is how often four fifths of the patients would confirm the group."
    test = partial(text.shuffled_p, least=found.least_p)
    figures.add(text.p_heading(), test, p_value=text.p_heading())
    note += " The leading groups come first, then the strongest evidence, and hidden groups last."
    if release.limit and len(table) > release.most_groups:
        note += f" Past the {release.most_groups:,} strongest, figures are rounded or hidden."
    caption = f"{measure.title} in the confirmed groups"
    most = min(np.count_nonzero(table["n"] != HIDDEN) or _PRINTED, _PRINTED)
    return figures.made("Confirmed groups", caption, note, labels=2, most=int(most))


def cut_points(review: Review, cohort: Cohort) -> Table:
    """Where numbers were cut into bins."""
    response = cohort.response
    own = [column.name for column in response.read_as]
    binned = [(c.label, c.cuts) for c in review.columns if c.cuts and (c.used or c.name in own)]
    rows = [(label, _exactly(cuts)) for label, cuts in (*response.own_cuts.items(), *binned)]
    note = f"A value at a cut point is in the bin above it. {response.cuts_note}".strip()
    frame, caption = pd.DataFrame(rows, columns=["Column", "Cut points"]), "Where numbers were cut"
    return Table.of("Cut points", caption, note, frame, labels=2, most=60, section="Supplement")


def _exactly(cuts: Sequence[float]) -> str:
    return "; ".join(np.format_float_positional(cut, trim="-") for cut in cuts)

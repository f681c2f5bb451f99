"""Tables that may leave as summaries. Each way to make one says where its counts are.

Where a row is hidden, so is every column that was not named as a label. A column that is added to
a result later is therefore hidden until someone decides otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ceda_core.analysis.curves import survival_curves
from ceda_core.analysis.effects import Effects
from ceda_core.analysis.tables import contingency
from ceda_core.analysis.validation import Validation
from ceda_core.cohort.model import MISSING, Cohort
from ceda_core.errors import CedaError
from ceda_core.report.disclosure import cells
from ceda_core.report.disclosure.categories import hidden_categories, totals_hidden
from ceda_core.report.disclosure.curves import coarse_curves
from ceda_core.report.disclosure.groups import hidden_groups
from ceda_core.report.exports import readable

HIDDEN = "hidden"
_GROUP_LABELS = ("features", "levels", "conditions", "order", "direction")
_NOT_PATIENTS = {"order", "rank", "subcollections"}
"""Columns of whole numbers that count something else."""


@dataclass(frozen=True, eq=False)
class Summary:
    """A table with `HIDDEN` wherever a count is small or would give one away."""

    table: pd.DataFrame
    altered: bool
    """Whether anything was hidden or merged."""


@dataclass(frozen=True, eq=False)
class PatientLevel:
    """A table with a row for each patient. Nothing in it is hidden."""

    table: pd.DataFrame


def _blanked(table: pd.DataFrame, masks: Sequence[Any]) -> Summary:
    """`masks` has the hidden rows of each column, or one value for all its rows."""
    shown = table.copy()
    for at, mask in enumerate(masks):
        if np.any(mask):
            column = table.iloc[:, at].to_numpy(object, copy=True)
            column[np.broadcast_to(mask, len(table))] = HIDDEN
            shown.isetitem(at, column)
    return Summary(shown, any(map(np.any, masks)))


@dataclass(frozen=True, eq=False)
class Summaries:
    """Makes summaries of one cohort's results."""

    cohort: Cohort
    limit: int

    def uncounted(self, table: pd.DataFrame, *, other_response: bool = False) -> Summary:
        """A table without counts of patients, or risks. One that seems to have some is a fault.

        `other_response` says that its entropies are not of the cohort's own response.
        """
        whole = {str(name) for name in table.select_dtypes("integer")} - _NOT_PATIENTS
        if suspects := sorted(whole | {"n", "events", "risk"}.intersection(table.columns)):
            raise TypeError(f"These columns may count patients: {', '.join(suspects)}.")
        # CE plus its drop is the entropy of the response, which gives a rare outcome's count.
        rare = bool(totals_hidden(self.cohort, self.limit).outcomes.any())
        rare |= other_response and self.limit > 0
        return _blanked(table, [rare and name == "ce" for name in table])

    def parts(
        self,
        table: pd.DataFrame,
        labels: Sequence[str],
        *,
        entropies: Sequence[str] = (),
        within: str | None = None,
        shared: Sequence[str] = (),
        shared_from: Any = True,
    ) -> Summary:
        """Rows that divide the patients, counted by `n` and, if there is a reference, `events`.

        Rows with one value of `within` are a block, whose totals are known too. The `shared`
        columns rest on the block's rows that `shared_from` marks, and are hidden with any of them.
        """
        n = table["n"].to_numpy()
        events = table["events"].to_numpy() if "events" in table else np.zeros_like(n)
        loose = np.array([MISSING in str(row) for row in table[list(labels)].to_numpy().tolist()])
        block = pd.factorize(table[within])[0] if within else np.zeros_like(n)
        size, risk = np.zeros((2, len(table)), bool)
        for rows in (block == at for at in np.unique(block)):
            size[rows], risk[rows], _ = cells.hidden_rows(
                n[rows], events[rows], None, self.limit, loose[rows]
            )
        size = cells.pooled(n[:, None], self.limit, size, loose)
        risk = cells.pooled(np.column_stack([events, n - events]), self.limit, risk | size, loose)
        masks: dict[str, Any] = {"n": size, **dict.fromkeys(labels, False)}
        masks |= dict.fromkeys(shared, risk | np.isin(block, block[risk & shared_from]))
        masks |= self._entropies(entropies)
        return _blanked(table, [masks.get(str(name), risk) for name in table])

    def _entropies(self, names: Sequence[str]) -> dict[str, bool]:
        """An entropy can give the count of each outcome, which the rows' own counts do not show."""
        response = self.cohort.response
        finer = len(response.categories) > 2 or response.adverse is None
        return dict.fromkeys(names, True) if self.limit and finer else {}

    def contingency(self, features: Sequence[str]) -> Summary:
        """A contingency table with each row's size, entropy and risk."""
        result = contingency(self.cohort, features)
        hidden, rows = hidden_categories(self.cohort, features, self.limit), result.rows
        rows = rows.drop(columns="levels")
        rare = totals_hidden(self.cohort, self.limit).outcomes.any()
        masks = {"n": hidden.size, "ce": hidden.outcomes, "rescaled_ce": hidden.outcomes | rare}
        return _blanked(
            pd.concat([result.table, rows], axis=1),
            [hidden.outcomes] * result.table.shape[1]
            + [masks.get(str(name), hidden.risk) for name in rows],
        )

    def groups(
        self, table: pd.DataFrame, labels: Sequence[str] = (), *, withheld: Sequence[str] = ()
    ) -> Summary:
        """Overlapping groups, by `features` and `levels`. `withheld` are their other counts."""
        counted = table
        if "events" not in table:
            pairs = zip(table["features"], table["levels"], strict=True)
            events = self.cohort.response.events
            counted = table.assign(events=[events[self.cohort.members(*p)].sum() for p in pairs])
        masks = self._entropies(["g", "ce"]) | dict.fromkeys(withheld, self.limit > 0)
        return _groups(table, hidden_groups(self.cohort, counted, self.limit), labels, masks)

    def validation(self, result: Validation) -> Summary:
        """Groups where they were found and among new patients."""
        table = result.table
        new = table.assign(n=table["new_n"], events=table["new_events"])
        hidden = hidden_groups(self.cohort, table, self.limit, result.overall)
        known = np.array([set(names) <= set(self.cohort.names) for names in table["features"]])
        hidden[known] |= hidden_groups(self.cohort, new[known], self.limit, result.new_overall)
        return _groups(table, hidden, ["verdict"], {})

    def effects(self, result: Effects) -> Summary:
        """A feature's effects, with a row for the reference level of each sub-collection."""
        names = {f"reference_{name}": name for name in ("n", "events", "risk")}
        own = result.table.drop(columns=list(names))
        base = result.table[["subcollection", *names]].drop_duplicates("subcollection")
        table = pd.concat([base.rename(columns=names).assign(level=result.reference), own])
        order = np.argsort(pd.factorize(table["subcollection"])[0], kind="stable")
        table = table[own.columns].iloc[order].reset_index(drop=True)
        return self.parts(
            table,
            ["subcollection", "level"],
            within="subcollection",
            shared=["ratio", "ratio_low", "ratio_high"],
            shared_from=(table["level"] == result.reference).to_numpy(),
        )

    def crossed(self, table: pd.DataFrame, labels: Sequence[str] = ()) -> Summary:
        """Every column but the `labels` holds counts, with known row and column totals."""
        counted = [name for name in table if name not in labels]
        counts = table[counted].to_numpy(float)
        masks = dict(zip(counted, cells.crossed(counts, self.limit).T, strict=True))
        return _blanked(table, [masks.get(name, False) for name in table])

    def curves(self, features: Sequence[str] = (), levels: Sequence[str] | None = None) -> Summary:
        """Survival curves. Their exact steps are single patients' events, so they are coarsened."""
        if not self.limit:
            return Summary(survival_curves(self.cohort, features, levels).steps, False)
        if (coarse := coarse_curves(self.cohort, features, levels, self.limit)) is None:
            raise CedaError(
                "These curves would reveal a small count. Choose larger groups, or change which "
                "counts are hidden on the Report page."
            )
        columns = ["name", "time", "n", "events", "risk", "risk_low", "risk_high"]
        return Summary(coarse.steps[columns], True)

    def accuracies(self, table: pd.DataFrame, sizes: tuple[int, int]) -> Summary:
        """How well rules tell two classes apart. A rate times a class's size is a count."""
        rates = table[["sensitivity", "specificity"]].to_numpy()
        counts = np.hstack([rates * sizes, (1 - rates) * sizes])
        hidden = cells.small(counts, self.limit).any(axis=1)
        return _blanked(table, [not str(name).startswith("auc") and hidden for name in table])


def _groups(
    table: pd.DataFrame, hidden: cells.Mask, labels: Sequence[str], masks: Mapping[str, Any]
) -> Summary:
    # A hidden row's place between its neighbours would bound its figures, so it goes last.
    names = [str(readable(each)) for each in table["conditions"]]
    order = sorted(range(len(table)), key=lambda at: (hidden[at], names[at] if hidden[at] else ""))
    hidden = hidden[order]
    masks = dict.fromkeys([*_GROUP_LABELS, *labels], False) | {k: v for k, v in masks.items() if v}
    return _blanked(table.iloc[order], [masks.get(str(name), hidden) for name in table])


def noted(summary: Summary, **facts: object) -> Summary:
    """The summary with columns that say the same in every row."""
    return Summary(summary.table.assign(**facts), summary.altered)  # type: ignore[arg-type]


def hiding(limit: int) -> str:
    """The rule in words."""
    if not limit:
        return "No counts are hidden."
    span = "1" if limit == 1 else f"1 to {limit:,}"
    return (
        f"Counts of {span} are hidden, with any figure that would give one away. Levels that were "
        "merged for this read “A / B”."
    )

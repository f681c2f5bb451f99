"""Tables that may leave as summaries. Each way to make one says where its counts are.

Each is a file of its own, and so has a ledger of its own. Where a row is hidden, so is every column
that was not named as a label. A column that is added to a result later is therefore hidden until
someone decides otherwise.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core.analysis.factors.tables import contingency
from ceda_core.analysis.groups.validation import Validation
from ceda_core.analysis.perspectives.effects import Effects
from ceda_core.analysis.survival.curves import survival_curves
from ceda_core.cohort.model import Cohort
from ceda_core.errors import CedaError
from ceda_core.exports import readable
from ceda_core.report.disclosure.curves import coarse_curves
from ceda_core.report.disclosure.ledger import DUST, Ledger, Mask, hidden_cells, small, stand_ins
from ceda_core.report.disclosure.release import MOST_GROUPS, Release, admissible, together
from ceda_core.report.disclosure.treatment import LABELS, hidden_effects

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

    def _release(self, features: Iterable[str] = (), cohort: Cohort | None = None) -> Release:
        """A new ledger, for a reader who has the table of each of these features by itself."""
        release = Release.of(cohort or self.cohort, self.limit)
        for name in dict.fromkeys(features) if self.limit else ():
            with release.ledger.introducing(name):
                release.merged_feature([name], "size")
                release.merged_feature([name], "risk")
        return release

    def _hidden_groups(self, table: pd.DataFrame, cohort: Cohort | None = None) -> Mask:
        features = (name for names in table["features"].head(MOST_GROUPS) for name in names)
        return self._release(features, cohort).hidden_groups(table)

    def uncounted(self, table: pd.DataFrame, *, other_response: bool = False) -> Summary:
        """A table without counts of patients, or risks. One that seems to have some is a fault.

        `other_response` says that its entropies are not of the cohort's own response.
        """
        whole = {str(name) for name in table.select_dtypes("integer")} - _NOT_PATIENTS
        if suspects := sorted(whole | {"n", "events", "risk"}.intersection(table.columns)):
            raise TypeError(f"These columns may count patients: {', '.join(suspects)}.")
        # CE plus its drop is the entropy of the response, which gives a rare outcome's count.
        rare = not self._release().total("outcomes")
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
        A last row for each block gives its hidden rows together.
        """
        n = table["n"].to_numpy()
        events = table["events"].to_numpy() if "events" in table else np.zeros_like(n)
        block = pd.factorize(table[within])[0] if within else np.zeros_like(n)
        size, risk, summed = _hidden_parts(n, events, block, self.limit)
        masks: dict[str, Any] = {"n": size, **dict.fromkeys(labels, False)}
        masks |= dict.fromkeys(shared, risk | np.isin(block, block[risk & shared_from]))
        masks |= self._entropies(entropies)
        shown = _blanked(table, [masks.get(str(name), risk) for name in table])
        sums = []
        for rows in summed:
            known: dict[Any, Any] = {name: _joined(table[name][rows]) for name in labels}
            known |= {"n": n[rows].sum(), "events": events[rows].sum()}
            sums.append([known.get(name, HIDDEN) for name in table])
        if not sums:
            return shown
        added = pd.DataFrame(sums, columns=table.columns)
        return Summary(pd.concat([shown.table, added], ignore_index=True), True)

    def _entropies(self, names: Sequence[str]) -> dict[str, bool]:
        """An entropy can give the count of each outcome, which the rows' own counts do not show."""
        response = self.cohort.response
        finer = len(response.categories) > 2 or response.adverse is None
        return dict.fromkeys(names, True) if self.limit and finer else {}

    def contingency(self, features: Sequence[str]) -> Summary:
        """A contingency table with each row's size, entropy and risk. Small rows are merged."""
        release = self._release(features)
        result = contingency(self.cohort, features)
        merged = release.merged_feature(features, "risk")
        if altered := len(merged.levels) < len(result.rows):
            result = release.tabulated(replace(merged, name=" · ".join(features)))
        hidden = release.hidden_rows(merged.codes, "outcomes", features)
        rows, rare = result.rows.drop(columns="levels"), not release.total("risk")
        masks = {"n": not release.total("size"), "ce": hidden, "rescaled_ce": hidden}
        shown = _blanked(
            pd.concat([result.table, rows], axis=1),
            [hidden] * result.table.shape[1] + [masks.get(str(name), rare) for name in rows],
        )
        return Summary(shown.table, shown.altered or altered)

    def groups(
        self, table: pd.DataFrame, labels: Sequence[str] = (), *, withheld: Sequence[str] = ()
    ) -> Summary:
        """Overlapping groups, by `features` and `levels`. `withheld` are their other counts."""
        masks = self._entropies(["g", "ce"]) | dict.fromkeys(withheld, self.limit > 0)
        shown = blanked_groups(table, self._hidden_groups(table), labels, masks)
        return rounded_rest(shown, table, self._release())

    def validation(self, result: Validation) -> Summary:
        """Groups where they were found and among new patients."""
        table, new, first = result.table, result.new, self.cohort
        if result.overall.n[0] < first.n:
            first = first.take(np.flatnonzero(~np.isin(first.rows, new.rows)))
        hidden = self._hidden_groups(table, first)
        known = ~hidden & [set(names) <= set(new.names) for names in table["features"]]
        hidden[known] = self._hidden_groups(table[known], new)
        return blanked_groups(table, hidden, ["verdict"])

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

    def arms(self, table: pd.DataFrame, seed: int = 0) -> Summary:
        """A treatment's effects: overall, by subgroup, by baseline risk or in confirmed groups."""
        hidden = hidden_effects(self._release(), table, seed)
        return _blanked(table, [name not in LABELS and hidden for name in table])

    def crossed(self, table: pd.DataFrame, labels: Sequence[str] = ()) -> Summary:
        """Every column but the `labels` holds counts, with known row and column totals."""
        counted = [name for name in table if name not in labels]
        weights = table[counted].to_numpy(float)
        counts = np.maximum(np.floor(weights + DUST), weights > DUST).astype(int)
        cell = stand_ins(counts)
        ledger = Ledger(len(cell), self.limit)
        for line in np.divmod(cell, len(counted)):
            ledger.assume(line == at for at in np.unique(line))
        masks = dict(zip(counted, hidden_cells(ledger, cell, counts).T, strict=True))
        return _blanked(table, [masks.get(name, False) for name in table])

    def curves(self, features: Sequence[str] = (), levels: Sequence[str] | None = None) -> Summary:
        """Survival curves. Their exact steps are single patients' events, so they are coarsened."""
        if not self.limit:
            return Summary(survival_curves(self.cohort, features, levels).steps, False)
        if (coarse := coarse_curves(self._release(features), features, levels)) is None:
            raise CedaError(
                "These curves would reveal a small count. Choose larger groups, or change which "
                "counts are hidden on the Report page."
            )
        columns = ["name", "time", "n", "events", "risk", "risk_low", "risk_high", "at_least"]
        return Summary(coarse.steps[columns], True)

    def accuracies(self, table: pd.DataFrame, sizes: tuple[int, int]) -> Summary:
        """How well rules tell two classes apart. A rate times a class's size is a count."""
        rates = table[["sensitivity", "specificity"]].to_numpy()
        counts = np.hstack([rates * sizes, (1 - rates) * sizes])
        hidden = small(counts, self.limit).any(axis=1)
        return _blanked(table, [not str(name).startswith("auc") and hidden for name in table])


def _hidden_parts(
    n: NDArray, events: NDArray, block: NDArray, limit: int
) -> tuple[Mask, Mask, list[Mask]]:
    """The rows that hide their size, those that hide their risk, and the sums that can be told."""
    size, risk = np.full((2, len(n)), limit > 0)
    if not limit:
        return size, risk, []
    row, well = np.divmod(stand_ins(np.column_stack([events, n - events])), 2)
    ledger, sides = Ledger(len(row), limit), [well == 0, well == 1]
    ledger.assume(sides)
    blocks = [block == at for at in np.unique(block)]
    for rows in blocks:
        ledger.admit([rows[row]])
        ledger.admit(rows[row] & side for side in sides)
    for at in admissible(n, limit, size):
        size[at] = not ledger.admit([row == at])
    for at in np.argsort(-n, kind="stable"):
        risk[at] = size[at] or not ledger.admit((row == at) & side for side in sides)
    rests = [rows & risk for rows in blocks if n[rows & risk].any()]
    return size, risk, [rows for rows in rests if ledger.admit(rows[row] & side for side in sides)]


def _joined(labels: pd.Series) -> str:
    return together(list(dict.fromkeys(str(readable(each)) for each in labels)))


def blanked_groups(
    table: pd.DataFrame,
    hidden: Mask,
    labels: Sequence[str] = (),
    masks: Mapping[str, Any] | None = None,
) -> Summary:
    """A table of groups without the figures of the `hidden` ones."""
    # A hidden row's place between its neighbours would bound its figures, so it goes last.
    names = [str(readable(each)) for each in table["conditions"]]
    order = sorted(range(len(table)), key=lambda at: (hidden[at], names[at] if hidden[at] else ""))
    hidden = hidden[order]
    whole = {name: True for name, mask in (masks or {}).items() if mask}
    masks = dict.fromkeys([*_GROUP_LABELS, *labels], False) | whole
    return _blanked(table.iloc[order], [masks.get(str(name), hidden) for name in table])


def rounded_rest(shown: Summary, table: pd.DataFrame, release: Release) -> Summary:
    """Give round figures to the large groups for which the ledger had no room.

    Each stands for a range of more than `limit` patients, so differences give no count.
    """
    limit, most = release.limit, release.most_groups
    if not limit or len(table) <= most or "events" not in table or not table.index.is_unique:
        return shown
    step, result = 10 * limit, shown.table.copy()
    rest = table.iloc[most:]
    counts = rest["events"].to_numpy(), rest["n"].to_numpy()
    rest = rest[release.cohort.response.likelihood().sides_in(*counts) >= step]
    rest = rest[result["n"][rest.index] == HIDDEN]
    if len(rest):
        for name in ("n", "events"):
            result.loc[rest.index, name] = [f"about {step * round(k / step):,}" for k in rest[name]]
        large = rest[rest["n"] > 100 * limit]
        for name in result.columns.intersection(["expected", "risk", "at_least"]):
            result.loc[large.index, name] = large[name].round(2)
    return Summary(result, shown.altered)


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

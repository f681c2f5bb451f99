"""A response that puts each patient in exactly one category."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.feature import Feature
from ceda_core.columns.leaks import Endpoint
from ceda_core.errors import CedaError
from ceda_core.responses.base import OutcomeColumn, Response, Tally
from ceda_core.responses.classes import Classes
from ceda_core.stats.counting.bitsets import Words, packed, set_sizes
from ceda_core.stats.counting.sample import CategorySample
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.estimates import shares
from ceda_core.stats.inference.evidence import CategoryEvidence, Evidence
from ceda_core.stats.inference.risk import Risks, proportions
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fitter, fit
from ceda_core.stats.models.likelihoods import Likelihood, Odds
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.risks import LogisticRisks, RiskModel
from ceda_core.stats.survival import Floats
from ceda_core.text import capitalised


@dataclass(frozen=True, eq=False)
class CategoryResponse(Response):
    """A response that puts each patient in exactly one category."""

    label: str
    columns: tuple[str, ...]
    names: tuple[str, ...]
    codes: NDArray[np.uint8]
    at_risk: tuple[bool, ...] | None
    """For each category, whether it counts towards risk."""
    outcome: str = ""
    """The adverse categories in words."""
    read_as: tuple[OutcomeColumn, ...] = ()
    """What each column's values were taken to mean, in the whole cohort."""

    scale = "odds"
    model_name = "Logistic"

    def require_risk(self) -> NDArray[np.bool_]:
        if self.question:
            raise CedaError(
                f"{self.question} Risks are shown once you say: in the header, or with `event`, "
                "`no_event` or `unknown` in the recipe's `meanings`."
            )
        return super().require_risk()

    @property
    def categories(self) -> tuple[str, ...]:
        return self.names

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.eye(len(self.names))[self.codes]

    @property
    def adverse(self) -> NDArray[np.bool_] | None:
        return None if self.at_risk is None else np.array(self.at_risk)

    @property
    def risk_label(self) -> str:
        return self.outcome or self.label

    @property
    def events(self) -> NDArray[np.bool_]:
        return self.require_risk()[self.codes]

    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        if self.sampling:
            return shares(self.sampling, self.events, group, size)
        slot = group.astype(np.intp) + 1
        n = np.bincount(slot, minlength=size + 1)[1:]
        return proportions(np.bincount(slot[self.events], minlength=size + 1)[1:], n)

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(self, codes=self.codes[rows], sampling=self.sampling_of(rows))

    def problem(self) -> str | None:
        if self.codes.min() < self.codes.max():
            return None
        if len(self.codes) == 1:
            return "There is only one patient here, so there is nothing to explain."
        return (
            f"All {len(self.codes):,} patients here have the same {self.label} "
            f"({self.names[self.codes[0]]}), so there is nothing to explain."
        )

    def content(self) -> tuple[object, ...]:
        return self.label, self.columns, self.names, self.codes, self.at_risk, self.outcome

    def tabulate(self, category: NDArray[np.intp], size: int) -> NDArray:
        k, weights = len(self.names), self.counts if self.sampling else None
        return np.bincount(category * k + self.codes, weights, size * k).reshape(size, k)

    def sample(self, codes: NDArray[np.uint8], levels: Indices) -> CategorySample:
        return CategorySample(codes, levels, self.codes, len(self.names))

    def evidence(self, codes: NDArray[np.uint8], levels: Indices) -> Evidence:
        return CategoryEvidence(self.sample(codes, levels))

    def risks_in(self, sets: Words) -> Risks:
        if self.sampling:
            return super().risks_in(sets)
        return proportions(set_sizes(sets & packed(self.events)), set_sizes(sets))

    def risks_of_rows(self, table: NDArray, members: Iterable[NDArray[np.bool_]]) -> Risks:
        if self.sampling:
            return super().risks_of_rows(table, members)
        return proportions(table[:, self.require_risk()].sum(axis=1), table.sum(axis=1))

    def likelihood(self, *, all_follow_up: bool = False) -> Likelihood:
        return Odds(self.events, self.sampling)

    def risk_model(
        self, matrix: ModelMatrix, ridge: Floats | float = FAINT_RIDGE, fitter: Fitter = fit
    ) -> RiskModel:
        return LogisticRisks([fitter(matrix, self.likelihood(), ridge=ridge)])

    def stages(self) -> list[tuple[Indices, Likelihood]]:
        adverse = np.zeros(len(self.names), bool) if self.adverse is None else self.adverse
        stages = [] if self.adverse is None else super().stages()
        # On each side, one category after another against those that are left.
        present = np.bincount(self.codes, minlength=len(adverse)) > 0
        for side in map(np.flatnonzero, (present & adverse, present & ~adverse)):
            for at, category in enumerate(side[:-1]):
                rows = np.flatnonzero(np.isin(self.codes, side[at:]))
                stages.append((rows, Odds(self.codes[rows] == category, self.sampling_of(rows))))
        return stages

    def likelihood_either_way(self) -> Likelihood | None:
        if self.adverse is None:
            return Odds(self.codes == 1, self.sampling) if len(self.names) == 2 else None
        return self.likelihood()

    def contrasts(self) -> list[tuple[Indices, Likelihood]]:
        if len(self.names) < 3:
            return []
        counts = np.bincount(self.codes, minlength=len(self.names))
        base = np.argmax(counts * ~self.require_risk())
        kinds = [kind for kind in np.flatnonzero(counts) if kind != base]
        # Odds ratios are the same against a sample of the reference, and nearly as precise.
        well = np.random.default_rng(0).permutation(np.flatnonzero(self.codes == base))
        own = (np.flatnonzero(self.codes == kind) for kind in kinds)
        pairs = (np.sort(np.append(rows, well[: max(20_000, 4 * len(rows))])) for rows in own)
        return [(rows, Odds(self.codes[rows] != base, self.sampling_of(rows))) for rows in pairs]

    @property
    def observed(self) -> Feature:
        return Feature("outcome", self.label, self.names, self.codes)

    @property
    def well(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self.require_risk())

    @property
    def endpoint(self) -> Endpoint:
        events = None if self.adverse is None else self.events
        return Endpoint(self.columns, self.codes, events, fused=len(self.columns) > 1)

    def classes(self, expected: Feature | None = None) -> Classes:
        if expected is not None:
            raise CedaError("Expected survival needs a time-to-event response to be compared with.")
        counts = np.bincount(self.codes, minlength=len(self.names))
        present = np.flatnonzero(counts)
        if self.adverse is None and len(present) == 2:
            first = np.arange(len(counts)) == present[counts[present].argmin()]
        else:
            first = self.require_risk()

        def name(side: NDArray[np.bool_]) -> str:
            levels = [level for level, inside in zip(self.names, side, strict=True) if inside]
            return f"{self.label}: {' or '.join(levels)}"

        rest = ~first if self.adverse is not None else ~first & (counts > 0)
        names = name(first), name(rest)
        if self.adverse is not None and len(self.columns) > 1:
            names = capitalised(self.risk_label), name(rest).removeprefix(f"{self.label}: ")
        members = np.arange(len(self.codes))
        return Classes(names, members, first[self.codes], self.adverse is not None)

    def matched(self, other: Response) -> Response:
        ours, theirs = (
            dict(zip(r.categories, r.require_risk(), strict=True)) for r in (self, other)
        )
        same_words = self.risk_label == other.risk_label and len(ours) == len(theirs)
        if type(self) is not type(other) or not (same_words or theirs.items() <= ours.items()):
            raise self._unlike(other)
        return other

    @property
    def tallies(self) -> list[Tally]:
        return [Tally.of(self.events.sum(), "event")]

    @property
    def methods(self) -> str:
        interval = (
            "a linearised interval on the logit scale" if self.sampling else "Wilson's interval"
        )
        risk = f" The {self.measure.phrase} is a proportion, with {interval}."
        return f"The response was {self.label}.{'' if self.adverse is None else risk}"

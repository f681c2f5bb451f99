"""A response that is a number, and speaks in its units."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ceda_core.measures import Mean
from ceda_core.recipe import ResponseChoice
from ceda_core.responses.base import Response, Tally
from ceda_core.responses.categories.response import CategoryResponse
from ceda_core.responses.effects import MeanDifference, Scale
from ceda_core.stats.counting.bitsets import Words
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.estimates import mean_of
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.number_evidence import NumberEvidence, NumberSample
from ceda_core.stats.inference.risk import Risks
from ceda_core.stats.inference.trends import rank_scores
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fitter, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.linear import LinearMeans, Normal
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.survival import Floats
from ceda_core.text import counted, in_sentence, number_text


@dataclass(frozen=True)
class Averages(Risks):
    """Means where other outcomes have risks. Every patient counts in `events`."""

    median: Floats

    @property
    def further(self) -> dict[str, NDArray]:
        return {"mean": self.risk, "median": self.median}


def _student(values: Floats) -> tuple[float, float, float]:
    """The mean, the margin of Student's interval, and the median."""
    free = len(values) - 1 or np.nan
    return values.mean(), stdtrit(free, 0.975) * np.sqrt(values.var() / free), np.median(values)


@dataclass(frozen=True, eq=False)
class NumberResponse(CategoryResponse):
    """Entropies use its bins, tests its ranks, and estimates its values.

    Where patients are marked by their outcome, the top bin stands against the bottom one.
    """

    values: Floats = field(kw_only=True)
    spread: float = field(kw_only=True)
    """The standard deviation in the whole cohort."""

    scale = "mean"
    model_name = "Linear"
    worse = "neither"

    @property
    def halves(self) -> tuple[NDArray[np.bool_], ...]:
        return ()

    @property
    def event_share(self) -> float:
        return float(self.events.mean())

    @property
    def sides(self) -> NDArray:
        return np.sign(np.arange(len(self.names)) - (len(self.names) - 1) / 2)

    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        order = np.argsort(group, kind="stable")
        starts = np.searchsorted(group[order], np.arange(size))
        return self._risks_of_each(np.split(order, starts)[1:])

    def risk_of(self, members: NDArray[np.bool_] | None = None) -> Risks:
        return self._risks_of_each(
            [np.ones(len(self.values), bool) if members is None else members]
        )

    def _risks_of_each(self, members: Iterable[NDArray]) -> Risks:
        def figures(rows: NDArray) -> tuple[float, ...]:
            if not len(values := self.values[rows]):
                return 0, *[np.nan] * 3
            sampling = self.sampling_of(rows)
            return len(values), *(mean_of(sampling, values) if sampling else _student(values))

        size, mean, margin, median = np.reshape([*map(figures, members)], (-1, 4)).T
        n = size.astype(np.int64)
        return Averages(n, n, mean, mean - margin, mean + margin, np.zeros(len(n), bool), median)

    def risks_in(self, sets: Words) -> Risks:
        return Response.risks_in(self, sets)

    def risks_of_rows(self, table: NDArray, members: Iterable[NDArray[np.bool_]]) -> Risks:
        return self._risks_of_each(members)

    def take(self, rows: NDArray[np.integer]) -> Self:
        return replace(super().take(rows), values=self.values[rows])

    def content(self) -> tuple[object, ...]:
        return *super().content(), self.values, self.spread

    @cached_property
    def _normal_scores(self) -> Floats:
        """The values' ranks on a normal scale, on which a few extreme patients decide no test."""
        return rank_scores(self.values)

    def sample(self, codes: NDArray[np.uint8], levels: Indices) -> NumberSample:
        return NumberSample(codes, levels, self.codes, len(self.names))

    def evidence(self, codes: NDArray[np.uint8], levels: Indices) -> Evidence:
        return NumberEvidence(self.sample(codes, levels), self._normal_scores)

    def effect(self, likelihood: Likelihood | None = None) -> MeanDifference:
        return MeanDifference(self.scale, self.measure, likelihood.unit if likelihood else 1.0)

    @property
    def arm_scale(self) -> Scale:
        return Scale("difference of means", False, False)

    @property
    def trend_unit(self) -> str:
        return "standard deviations"

    def likelihood(self, *, all_follow_up: bool = False) -> Normal:
        return Normal(self.values, self.sampling)

    def risk_model(
        self, matrix: ModelMatrix, ridge: Floats | float = FAINT_RIDGE, fitter: Fitter = fit
    ) -> RiskModel:
        normal = self.likelihood()
        return LinearMeans([fitter(matrix, normal, ridge=ridge)], normal.centre, normal.unit)

    def stages(self) -> list[tuple[Indices, Likelihood]]:
        return [(np.arange(len(self.values)), Normal(self._normal_scores, self.sampling))]

    def outcomes(self) -> tuple[Floats, Floats]:
        return self.values, np.ones(len(self.values))

    def contrasts(self) -> list[tuple[Indices, Likelihood]]:
        return []

    def outcome_texts(self, patients: NDArray[np.intp]) -> NDArray:
        return np.array([number_text(value) for value in self.values[patients]], object)

    @property
    def ill(self) -> NDArray[np.intp]:
        return np.arange(1, len(self.names))

    @property
    def well(self) -> NDArray[np.intp]:
        return np.arange(1)

    def frozen(self, choice: ResponseChoice) -> ResponseChoice:
        return choice.model_copy(update={"worse": dict.fromkeys(self.columns, "neither")})

    def matched(self, other: Response) -> Response:
        if not isinstance(other, NumberResponse):
            raise self._unlike(other)
        return replace(other, spread=self.spread)

    @property
    def measure(self) -> Mean:
        return Mean(in_sentence(self.label), self.spread)

    @property
    def model_notes(self) -> list[str]:
        return [f"The outcome is {self.measure.label}, in its own units."]

    @property
    def error_notes(self) -> list[str]:
        larger = "Each standard error is the larger of the classical one and the robust one."
        return super().error_notes or [larger]

    @property
    def tallies(self) -> list[Tally]:
        return [Tally("Median ", self.measure.value(self.risk_of().further["median"][0]))]

    @property
    def methods(self) -> str:
        intervals = "linearised" if self.sampling else "Student's"
        return (
            f"The response was {self.label}, a number. Means have {intervals} intervals. Searches "
            "tested its normal scores, and entropies used its bins."
        )

    def basis(self, events: int) -> str:
        return f"from {counted(events, 'patient')}."

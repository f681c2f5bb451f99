"""The response of a cohort: what happened to each patient."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns.feature import Feature
from ceda_core.columns.leaks import Endpoint
from ceda_core.errors import CedaError
from ceda_core.measures import Measure, ShareOfCases
from ceda_core.recipe import ResponseChoice
from ceda_core.responses.classes import Classes
from ceda_core.responses.effects import Effect, Scale
from ceda_core.stats.counting.bitsets import Words, patients_in
from ceda_core.stats.counting.sample import Sample
from ceda_core.stats.counting.tables import Indices
from ceda_core.stats.design.sampling import Sampling
from ceda_core.stats.inference.evidence import Evidence
from ceda_core.stats.inference.risk import Risks, proportions
from ceda_core.stats.models.fitting import FAINT_RIDGE, Fitter, fit
from ceda_core.stats.models.likelihoods import Likelihood
from ceda_core.stats.models.matrix import ModelMatrix
from ceda_core.stats.models.risks import RiskModel
from ceda_core.stats.survival import Floats
from ceda_core.text import counted, listing

OutcomeMeaning = Literal["event", "no_event", "unknown"]


@dataclass(frozen=True)
class OutcomeValue:
    """One value of a response column."""

    value: str
    """Its own text, to put in `Meanings`."""
    label: str
    count: int
    meaning: OutcomeMeaning | None
    """None if the user must say."""
    likely: OutcomeMeaning | None = None
    """The meaning to preselect then."""


@dataclass(frozen=True)
class OutcomeColumn:
    """How one column of a response was read."""

    name: str
    label: str
    values: tuple[OutcomeValue, ...]
    reference: str | None
    """The level that means no event, or the first of several."""
    question: str
    """What the user must say about the values, apart from choosing a reference."""


class Tally(NamedTuple):
    """A figure about a response, with the words around it."""

    before: str
    figure: str
    after: str = ""
    hint: str | None = None

    @classmethod
    def of(cls, number: float, noun: str, remark: str = "") -> "Tally":
        """A count with its noun."""
        figure, noun = counted(number, noun).split(" ", 1)
        return cls("", figure, f" {noun}{remark}")


@dataclass(frozen=True, eq=False, kw_only=True)
class Designed:
    """What a response knows of how its patients were sampled."""

    sampling: Sampling | None = None
    """The weights, strata and clusters that its tables, estimates and likelihoods follow."""
    case_control: bool = False

    @property
    def unweighted(self) -> Self:
        """Without them, so that its tables count people."""
        return replace(self, sampling=None) if self.sampling else self

    def sampling_of(self, rows: NDArray[np.integer]) -> Sampling | None:
        """For some of the patients."""
        return self.sampling and self.sampling.take(rows)


class Response(Designed, ABC):
    """All that differs by the kind of outcome: tables, scores, estimates, likelihood, wording."""

    label: str
    """What the response is, for a heading: "Stroke × Heart attack"."""
    columns: tuple[str, ...]
    """The table's columns that it was made from."""
    read_as: tuple[OutcomeColumn, ...] = ()
    """What the values of each of its category columns were taken to mean."""
    worse: ClassVar[str] = ""
    """The answer to "Which end is bad?", where the kind of response settles it."""

    @property
    @abstractmethod
    def categories(self) -> tuple[str, ...]:
        """The names of the K columns of a contingency table."""

    @property
    @abstractmethod
    def weights(self) -> NDArray[np.float64]:
        """Each patient's share in each category: n × K, with rows that sum to 1."""

    @property
    @abstractmethod
    def adverse(self) -> NDArray[np.bool_] | None:
        """Which categories count towards risk; None until the user has named the reference."""

    @property
    @abstractmethod
    def risk_label(self) -> str:
        """The words after "Risk of": "stroke or heart attack", "death by 180 days"."""

    @property
    @abstractmethod
    def events(self) -> NDArray[np.bool_]:
        """Which patients were seen to have the outcome that risk counts."""

    @abstractmethod
    def risks(self, group: NDArray[np.integer], size: int) -> Risks:
        """The risk in each of `size` groups, given each patient's group (-1 for none)."""

    @abstractmethod
    def take(self, rows: NDArray[np.integer]) -> Self:
        """The response of some of the patients."""

    @abstractmethod
    def problem(self) -> str | None:
        """Why these patients' response cannot be analysed, or None if it can."""

    @abstractmethod
    def content(self) -> tuple[object, ...]:
        """Everything that results depend on, as arrays and plain values."""

    def risk_of(self, members: NDArray[np.bool_] | None = None) -> Risks:
        """The risk in one group of patients, or in all, as a single entry."""
        if members is None:
            members = np.ones(len(self.events), bool)
        return self.risks(members.astype(np.int8) - 1, 1)

    def require_risk(self) -> NDArray[np.bool_]:
        """The adverse categories. A guess would invert every finding, so there is none."""
        if self.adverse is None:
            raise CedaError(
                f"Say which value of {self.label} is the reference (no event) before risks are "
                f"shown: {', '.join(self.categories)}."
            )
        return self.adverse

    @property
    def halves(self) -> tuple[NDArray[np.bool_], ...]:
        """The patients with the event, and the rest. Empty where no events are counted."""
        return () if self.adverse is None else (events := self.events, ~events)

    @property
    def event_share(self) -> float:
        """How common the `events` are."""
        return float(self.risk_of().risk[0])

    @property
    def sides(self) -> NDArray | None:
        """For each category, 1 if it raises the estimate and -1 if it lowers it."""
        return None if self.adverse is None else np.where(self.adverse, 1, -1)

    def following(self, sampling: Sampling | None, case_control: bool) -> Self:
        """With the design that all its estimates then follow."""
        if case_control and self.scale != "odds":
            raise CedaError(
                f"A case-control study needs a response of cases and controls, and {self.label} "
                "is none. Choose that column, or say that the study is not case-control."
            )
        return replace(self, sampling=sampling, case_control=case_control)

    @property
    def question(self) -> str:
        """What the user must say before there are events, apart from choosing a reference."""
        return next((column.question for column in self.read_as if column.question), "")

    @property
    def counts(self) -> Floats:
        """Each patient's sampling weight, with a mean of 1."""
        return self.sampling.weights if self.sampling else np.ones(len(self.observed.codes))

    def places(self, seed: int, repeat: int = 0) -> NDArray[np.intp]:
        """Each patient's place in a random order, so that `places % k` gives k balanced folds.

        A cluster's patients share one place, and a stratum's clusters are neighbours.
        """
        rng, outcome = np.random.default_rng([seed, repeat]), self.observed.codes
        if not self.sampling or len(self.sampling.occupied) == len(outcome):
            return np.argsort(np.lexsort((rng.random(len(outcome)), outcome)))
        clusters, own = np.unique(self.sampling.cluster, return_inverse=True)
        strata = rng.permutation(len(self.sampling.sizes))[self.sampling.stratum[clusters]]
        return np.argsort(np.lexsort((rng.random(len(clusters)), strata)))[own]

    # Tables and scores.

    @abstractmethod
    def tabulate(self, category: NDArray[np.intp], size: int) -> NDArray:
        """The contingency table of `size` categories, given each patient's. It is weighted."""

    @property
    def is_complete(self) -> bool:
        """Whether the data say how these patients fall among the categories."""
        return True

    @abstractmethod
    def sample(self, codes: NDArray[np.uint8], levels: Indices) -> Sample:
        """Features × patients codes with this response, ready to be counted and shuffled."""

    @abstractmethod
    def evidence(self, codes: NDArray[np.uint8], levels: Indices) -> Evidence:
        """That sample, with the scores and tests that suit this response."""

    # Estimates in groups that may overlap.

    def risks_in(self, sets: Words) -> Risks:
        """The risk in each of some packed sets of patients."""
        n = len(self.events)
        return self._risks_of_each(patients_in(words, n) for words in sets)

    def risks_of_rows(self, table: NDArray, members: Iterable[NDArray[np.bool_]]) -> Risks:
        """The risk in each row of a contingency table. `members` is read only if it is needed."""
        return self._risks_of_each(members)

    def _risks_of_each(self, members: Iterable[NDArray[np.bool_]]) -> Risks:
        each = [proportions(np.zeros(0), np.zeros(0)), *map(self.risk_of, members)]
        return Risks(*map(np.concatenate, zip(*(vars(r).values() for r in each), strict=True)))

    # Models.

    scale: ClassVar[str]
    """What a model multiplies: "odds" or "hazard"."""
    model_name: ClassVar[str]
    has_time: ClassVar[bool] = False
    """Whether a model's ratios can change over time."""

    def effect(self, likelihood: Likelihood | None = None) -> Effect:
        """How to read a model's coefficients. Only `Effect.of` needs the fitted `likelihood`."""
        return Effect(self.scale, self.measure)

    @property
    def arm_scale(self) -> Scale:
        """The ratio that readers expect of a treatment."""
        modelled = self.has_time or self.case_control
        return Scale(f"{self.scale if modelled else 'risk'} ratio", modelled, True)

    @property
    def trend_unit(self) -> str:
        """What the slopes of a model of its `stages` are in."""
        return f"log {self.scale}"

    @abstractmethod
    def likelihood(self, *, all_follow_up: bool = False) -> Likelihood:
        """The likelihood of the outcome that risk counts, up to any horizon or past it."""

    @abstractmethod
    def risk_model(
        self, matrix: ModelMatrix, ridge: Floats | float = FAINT_RIDGE, fitter: Fitter = fit
    ) -> RiskModel:
        """A model of the risk itself. The matrix needs a term of indicators, for the intercept."""

    def stages(self) -> list[tuple[Indices, Likelihood]]:
        """The response as independent steps, each with its patients. The first decides risk."""
        return [(np.arange(len(self.events)), self.likelihood())]

    def competing_stages(self) -> list[tuple[Indices, Likelihood]]:
        """The same for an event that takes away the chance of the one that risk counts."""
        return []

    def likelihood_either_way(self) -> Likelihood | None:
        """One for a test that needs no direction. None if even that needs a reference."""
        return self.likelihood()

    def contrasts(self) -> list[tuple[Indices, Likelihood]]:
        """With several kinds of outcome, each against the reference: its patients and model."""
        return []

    @property
    def model_notes(self) -> list[str]:
        """What a model over all follow-up explains."""
        return [f"The outcome is {self.risk_label}, against the reference."]

    @property
    def error_notes(self) -> list[str]:
        """Where that model's standard errors and tests are not the usual ones."""
        return ["It follows the design, with linearised standard errors."] if self.sampling else []

    # Each patient's own outcome.

    def outcomes(self) -> tuple[Floats, Floats]:
        """What `risks` averages, and for how many each patient stands where some were lost."""
        return self.events.astype(float), np.ones(len(self.events))

    @property
    @abstractmethod
    def observed(self) -> Feature:
        """The category that each patient was seen in; further levels are for the unknown."""

    def outcome_texts(self, patients: NDArray[np.intp]) -> NDArray:
        """What some patients were seen to have, in words."""
        return np.array(self.observed.levels, object)[self.observed.codes[patients]]

    @property
    def ill(self) -> NDArray[np.intp]:
        """The levels of `observed` that a picture colours as worse than well."""
        return np.flatnonzero(self.require_risk())

    @property
    @abstractmethod
    def well(self) -> NDArray[np.intp]:
        """The levels of `observed` that mean known to be well."""

    @property
    @abstractmethod
    def endpoint(self) -> Endpoint:
        """What other columns are compared with, to find those that give the outcome away."""

    @abstractmethod
    def classes(self, expected: Feature | None = None) -> Classes:
        """Events against the rest or, given `expected` survival, those who fell short of it."""

    # Other patients.

    def frozen(self, choice: ResponseChoice) -> ResponseChoice:
        """The choice that gave this response, with what the data decided written out."""
        return choice

    @abstractmethod
    def matched(self, other: "Response") -> "Response":
        """Other patients' response in this one's terms. Raises if it means something else."""

    def _unlike(self, other: "Response") -> CedaError:
        return CedaError(
            f"{self.label} is {listing(self.categories)} in the first file, but "
            f"{listing(other.categories)} in the second. Code the response alike in both."
        )

    # Wording.

    @property
    def measure(self) -> Measure:
        """What `risks` estimates, and how to write it."""
        return (ShareOfCases if self.case_control else Measure)(self.risk_label)

    @property
    @abstractmethod
    def tallies(self) -> list[Tally]:
        """What became of the patients, in a few figures."""

    @property
    @abstractmethod
    def methods(self) -> str:
        """The response and its estimates, for a paper's methods."""

    def basis(self, events: int) -> str:
        """The end of a sentence that gives a risk: what it rests on."""
        return f"from {counted(events, 'event')}."

    @property
    def cautions(self) -> dict[str, str]:
        """What this kind of response cannot say, by heading."""
        return {}

    @property
    def own_cuts(self) -> dict[str, tuple[float, ...]]:
        """The cut points that belong to no column, by a name for what they cut."""
        return {}

    @property
    def cuts_note(self) -> str:
        """How to read `own_cuts`."""
        return ""

    @property
    def figures(self) -> tuple[Literal["curves"], ...]:
        """The figures that a report has for this kind of response alone."""
        return ()

"""Does each site have the outcomes that its patients predict?"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.main_effects import coding_of, shrunk_model
from ceda_core.analysis.results import risk_columns
from ceda_core.analysis.sites.places import Places, places_of
from ceda_core.cohort.model import Cohort
from ceda_core.columns.feature import Feature
from ceda_core.display import Plotted
from ceda_core.measures import Measure
from ceda_core.stats.design.sampling import critical
from ceda_core.stats.inference.risk import Z95
from ceda_core.stats.models.fitting import Fit
from ceda_core.stats.models.funnel import LEAST_SITES, CountFunnel, Funnel, MeanFunnel
from ceda_core.stats.survival import Floats


@dataclass(frozen=True, eq=False, repr=False)
class SiteOutcomes(Plotted):
    """Each site, or period, against what its case mix predicts.

    The columns of `table`:

    - `site`, `n`, `events`, `risk`, `risk_low`, `risk_high`: as observed.
    - `observed`, `expected`: events or, for a number, means.
    - `observed_over_expected` and, for a number, their `difference`.
    - `size`: the site's place along the funnel, in expected events or in patients. It is larger
      where each patient says more.
    - `p_value`: allowing for how much sites ordinarily vary, and for their number.
    - `direction`: "+" or "-" for a site outside the outer limits, else "".
    """

    shown = ("site", "n", "observed", "expected", "observed_over_expected", "p_value", "direction")

    table: pd.DataFrame
    limits: pd.DataFrame
    """At each `size`, the 95% limits `low` and `high`, and `outer_low` and `outer_high`,
    which allow for the number of sites."""
    label: str
    measure: Measure
    case_mix: tuple[str, ...]
    """The labels of the features that `expected` follows from."""
    dispersion: float
    """How many times more the sites vary than chance would have it."""
    p_value: float
    """Against chance alone."""
    between: float
    """The standard deviation of the sites' true ratios, or differences, which widens the limits."""

    figure: ClassVar[str] = "observed_over_expected"
    """The column that the funnel is of."""
    heading: ClassVar[str] = "Observed ÷ expected"
    centre: ClassVar[int] = 1
    """Its value for a site that is as expected."""
    noun: ClassVar[str] = "events"
    """What `observed` and `expected` are."""
    size_unit: ClassVar[str] = "expected events"

    @property
    def title(self) -> str:
        """For the funnel's axis."""
        return f"{self.heading} {self.measure.label}"

    def value(self, figure: float) -> str:
        """One of its values in words: "1.20" or "+0.8"."""
        return text.number(figure, 2)

    def amount(self, figure: float) -> str:
        """An `observed` or `expected` figure in words."""
        return text.count(round(figure, 1))

    @property
    def headline(self) -> str:
        """Which sites stand out."""
        table, sides = self.table, []
        for sign, word in (("+", "above"), ("-", "below")):
            if len(own := table["site"][table["direction"] == sign]):
                sides.append(f"{text.listing(own, last=' and ')} {word} what is expected")
        if not sides:
            return f"No value of {self.label} stands out from the others, given its patients."
        return f"By {self.label}, these stand out, given their patients: {'; '.join(sides)}."

    @property
    def notes(self) -> tuple[str, ...]:
        """How far the sites differ, and what was allowed for."""
        test = text.p_is(self.p_value)
        varied = f"Together they vary no more than chance would explain ({test})."
        if self.p_value <= searching.ALPHA:
            times = text.number(self.dispersion, 1)
            varied = f"Together they vary {times} times as much as chance would explain ({test})."
        if self.between:
            spread = self.value(self.between).removeprefix("+")
            varied += f" The limits allow for a standard deviation of {spread} between them."
        elif len(self.table) < LEAST_SITES:
            varied += " They are too few to show ordinary variation, so the limits are chance's."
        mix = text.listing(self.case_mix, last=" and ")
        expected = f"The expected figures follow from {mix or 'all patients, without any feature'}."
        unseen = "A difference may come from traits of the patients that were not recorded."
        return varied, f"{expected} {unseen}"

    @property
    def methods(self) -> str:
        """For a paper."""
        return (
            f"Outcomes by {self.label} were compared with those expected from a penalised model of "
            f"{text.counted(len(self.case_mix), 'feature')}, in a funnel plot with additive "
            "overdispersion. Its outer limits allow for the number of comparisons."
        )

    def _remarks(self) -> tuple[str, ...]:
        return self.headline, *self.notes


class SiteMeans(SiteOutcomes):
    """The same for a number, whose funnel is of differences."""

    figure, heading, centre = "difference", "Observed − expected", 0
    noun, size_unit = "mean", "patients"

    @property
    def title(self) -> str:
        return f"{self.measure.title}, {self.heading.lower()}"

    def value(self, figure: float) -> str:
        return self.measure.gap(figure)

    def amount(self, figure: float) -> str:
        return self.measure.value(figure)


def compare_sites(cohort: Cohort, by: str | None = None) -> SiteOutcomes:
    """Set each site's outcomes against those that its case mix predicts, in a funnel.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        by: The column of the sites or years. None takes the design's sites, or else a feature that
            is named like a site or a year.

    Returns:
        Observed against expected for each, and which lie outside the funnel's limits.

    Example:
        >>> from ceda_core.examples import adults
        >>> compare_sites(adults(), by="Sex").table["site"].tolist()
        ['Female', 'Male']
    """
    searching.require_patients(cohort)
    searching.require_absolute(cohort, "Observed over expected")
    places = places_of(cohort, by)
    patients = _case_mix(places)
    searching.require_testable_rows(patients)
    work.report("Fitting the case mix", 0)
    coding, response = coding_of(patients, "curves"), patients.response
    model = shrunk_model(patients, coding).fit
    risks = response.risks(places.codes, len(places.names))
    table = pd.DataFrame({"site": places.names, **risk_columns(risks)})
    if response.halves:
        kind, (funnel, columns) = SiteOutcomes, _of_events(model, places.codes)
    else:
        kind, (funnel, columns) = SiteMeans, _of_means(model, places.codes, risks.risk)
    # Where nobody was followed up to the first event, nothing is expected.
    known = columns["size"] > 0
    figure, size = columns[kind.figure][known], columns["size"][known]
    level = searching.ALPHA / known.sum()
    funnel = funnel.fitted(figure, size)
    p_value, direction = np.full(len(table), np.nan), np.full(len(table), "")
    p_value[known] = np.minimum(funnel.p_values(figure, size) * known.sum(), 1)
    direction[known] = np.where(figure > funnel.centre, "+", "-")
    direction[~(p_value <= searching.ALPHA)] = ""
    along = np.geomspace(0.8 * size.min(), 1.08 * size.max(), 80)
    limits = [along, *funnel.limits(along, searching.ALPHA), *funnel.limits(along, level)]
    used = (*patients.study.covariates, *map(patients.feature, coding.trends))
    dispersion, chance = funnel.heterogeneity(figure, size)
    return kind(
        table=table.assign(**columns, p_value=p_value, direction=direction),
        limits=pd.DataFrame(np.transpose(limits), columns=_LIMITS),
        label=places.label,
        measure=response.measure,
        case_mix=tuple(each.label for each in used),
        dispersion=dispersion,
        p_value=chance,
        between=funnel.excess**0.5,
    )


_LIMITS = ["size", "low", "high", "outer_low", "outer_high"]


def _case_mix(places: Places) -> Cohort:
    """Without the treatment and the traits of whole sites, which would explain the sites away."""
    cohort = places.within
    first = np.unique(places.codes, return_index=True)[1][places.codes]

    def of_patients(features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        return tuple(each for each in features if (each.codes != each.codes[first]).any())

    study = replace(cohort.study, covariates=of_patients(cohort.study.covariates))
    cohort = cohort.without(cohort.study.unsearched)
    return replace(cohort, features=of_patients(cohort.features), study=study)


def _variances(model: Fit, codes: NDArray[np.intp], each: Floats) -> Floats:
    """Of each site's sum of residuals, from `each` patient's and from any design."""
    variance, likelihood = np.bincount(codes, each), model.likelihood
    if likelihood.sampling:
        shift = np.bincount(codes, model.at.residuals) / np.bincount(codes, likelihood.counts)
        influence = model.at.residuals - shift[codes] * likelihood.counts
        shown, df = likelihood.sampling.variances(influence, codes, len(variance))
        return np.maximum(variance, shown * (critical(df) / Z95) ** 2)
    return variance.astype(float)


@np.errstate(divide="ignore", invalid="ignore")
def _of_events(model: Fit, codes: NDArray[np.intp]) -> tuple[Funnel, dict[str, Floats]]:
    likelihood, counts = model.likelihood, model.likelihood.counts
    fitted = likelihood.fitted(model.at)
    observed, expected = (np.bincount(codes, counts * x) for x in (likelihood.events, fitted))
    variance = _variances(model, codes, counts * model.at.weights)
    each = float(model.at.weights.sum() / expected.sum())
    return CountFunnel(variance=each), {
        "observed": observed / counts.mean(),
        "expected": expected / counts.mean(),
        "observed_over_expected": observed / expected,
        "size": each * expected**2 / variance,
    }


def _of_means(
    model: Fit, codes: NDArray[np.intp], means: Floats
) -> tuple[Funnel, dict[str, Floats]]:
    likelihood, at, counts = model.likelihood, model.at, model.likelihood.counts
    left, totals = likelihood.observed - at.predictor, np.bincount(codes, counts)
    shift = np.bincount(codes, counts * left) / totals
    within = left - shift[codes]
    # A number often spreads more where more is expected.
    fifth = np.unique(np.quantile(at.predictor, [0.2, 0.4, 0.6, 0.8])).searchsorted(at.predictor)
    squares = np.bincount(fifth, within**2) / np.maximum(np.bincount(fifth), 1)
    squares = np.maximum(squares * len(left) / max(len(left) - len(totals), 1), 1e-12)[fifth]
    # A residual is this many times a patient's distance from their prediction.
    scale = at.weights[0] / counts[0]
    variance = _variances(model, codes, (scale * counts) ** 2 * squares) / (scale * totals) ** 2
    funnel = MeanFunnel(
        variance=float(squares.mean()) * likelihood.unit**2,
        skewness=float((within**3).mean() / squares.mean() ** 1.5),
    )
    expected = means - shift * likelihood.unit
    amounts = (means >= 0).all() and (expected > 0).all()
    return funnel, {
        "observed": means,
        "expected": expected,
        "observed_over_expected": means / (expected if amounts else np.nan),
        "difference": means - expected,
        "size": squares.mean() / variance,
    }

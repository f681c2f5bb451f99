"""Does one feature act differently from one sub-collection to the next?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis import searching
from ceda_core.analysis.leading import as_many_as, leading
from ceda_core.analysis.perspectives.modification import MainEffects, too_wide
from ceda_core.analysis.perspectives.parts import Within, divide, require_testable
from ceda_core.analysis.results import risk_columns
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.terms import is_measure, reference_level
from ceda_core.columns.feature import MAX_LEVELS, Feature
from ceda_core.display import Plotted
from ceda_core.errors import CedaError, LimitError
from ceda_core.responses.effects import Effect
from ceda_core.stats.models.fitting import FAINT_RIDGE, fit
from ceda_core.stats.models.matrix import Indicators, ModelMatrix
from ceda_core.stats.models.modification import Product

MAX_CELLS = 400


@dataclass(frozen=True, eq=False, repr=False)
class Effects(Plotted):
    """One feature's effect in each sub-collection, against its reference level.

    `table` has a row for each `subcollection` and `level`: `n`, `events`, `risk`, `risk_low` and
    `risk_high` of those patients; `reference_n`, `reference_events` and `reference_risk`; the odds
    or hazard `ratio` with `ratio_low` and `ratio_high`; and a `note` on why a ratio is missing.
    For a number, `risk` is its mean and `ratio` a difference of means.
    """

    shown = ("subcollection", "level", "n", "ratio", "ratio_low", "ratio_high")

    table: pd.DataFrame
    label: str
    reference: str
    effect: Effect
    statistic: float
    df: int
    p_value: float
    """Against one effect in all sub-collections, for this feature alone. NaN if untestable."""
    adjusted_for: tuple[str, ...]
    note: str | None
    """Why the other features are not in the model, if they are not."""
    fixed: str
    """What all these patients share, in words."""

    @property
    def scale(self) -> str:
        """On which effects are compared: "odds", "hazard" or "mean"."""
        return self.effect.scale

    def _remarks(self) -> tuple[str, ...]:
        return tuple(filter(None, [*self.effect.remarks, self.note]))


def effect_across(
    cohort: Cohort, feature: str, perspective: Sequence[str], within: Within = None
) -> Effects:
    """Estimate a feature's effect in each sub-collection, and test the difference directly.

    One model covers the patients `within` the perspective, with every other feature's main effect.

    Args:
        cohort: The patients, from `prepare`, `build` or `split`.
        feature: The feature whose effect is compared.
        perspective: The features that split the cohort into sub-collections.
        within: A level for some features of the perspective, to follow one row of it.

    Returns:
        Its ratios in each sub-collection, and the `p_value` of their difference.

    Example:
        >>> from ceda_core.examples import adults
        >>> effect_across(adults(), "Sex", ["Age"]).table["subcollection"].tolist()
        ['Age: under 50', 'Age: 50 to 64', 'Age: 65 or more']
    """
    searching.require_testable_rows(cohort)
    require_testable(cohort, feature)
    require_testable(cohort, perspective)
    divided = divide(cohort, perspective, within)
    if feature not in divided.cohort.names:
        raise CedaError("Choose a feature that is not part of the perspective.")
    if any(each.name == feature for each in cohort.study.covariates):
        raise CedaError(
            f"{cohort.feature(feature).label} is adjusted for, so it has no effect of its own "
            "here. Choose another feature, or stop adjusting for it."
        )
    patients = searching.searchable(divided.cohort)
    chosen, likelihood = patients.feature(feature), patients.response.likelihood()
    present = np.unique(chosen.codes)
    if len(present) < 2:
        raise CedaError(f"{chosen.label} is the same for all these patients, so it has no effect.")
    shape = len(divided.parts), len(chosen.levels)
    if shape[0] > MAX_LEVELS or shape[0] * shape[1] > MAX_CELLS:
        raise LimitError(
            f"{shape[1]} levels in {shape[0]:,} sub-collections are too many to compare. Follow "
            "one row of the perspective, or merge some levels."
        )

    titles = tuple(part.title for part in divided.parts)
    parts = Feature("", "", titles, divided.part.astype(np.uint8))
    others = patients.without([feature]).features
    why = too_wide(patients, [parts, chosen, *others], likelihood) if others else None
    if why:
        clear = map(patients.feature, work.reuse(leading, patients.without([feature])).clear)
        held = as_many_as(clear, lambda f: not too_wide(patients, [parts, chosen, *f], likelihood))
        others = tuple(held)
    # A perspective's bins leave some of its values, which would pass for a difference in effect.
    names = [perspective] if isinstance(perspective, str) else perspective
    kept = np.flatnonzero(np.isin(cohort.rows, patients.rows))
    split = [each.take(kept) for each in map(cohort.feature, names) if is_measure(each)]
    reference = reference_level(chosen, likelihood)
    table, test = effects_in(patients, parts, chosen, reference, others, split)
    adjusted = (*patients.study.covariates, *others)
    only = text.listing((each.label for each in adjusted), last=" and ")
    return Effects(
        table=table,
        label=chosen.label,
        reference=chosen.levels[reference],
        effect=patients.response.effect(likelihood),
        statistic=test.statistic,
        df=test.df,
        p_value=test.p_value,
        adjusted_for=tuple(each.name for each in adjusted),
        note=why
        and f"These effects are not adjusted for {'all ' * bool(others)}the other features"
        f"{only and ', only for '}{only}: {why}.",
        fixed=divided.fixed,
    )


def effects_in(
    patients: Cohort,
    parts: Feature,
    chosen: Feature,
    reference: int,
    others: Sequence[Feature],
    finer: Sequence[Feature] = (),
    behind: Sequence[Feature] = (),
) -> tuple[pd.DataFrame, Product]:
    """The table of `Effects` and the test of their difference, with `others` held equal.

    So are the `finer` features, which the parts are made from. The features `behind` the chosen one
    are held equal in the test alone.
    """
    likelihood, shape = patients.response.likelihood(), (len(parts.levels), len(chosen.levels))
    main = MainEffects.of(patients, [parts, chosen, *others, *finer, *behind], likelihood)
    test = main.tests(likelihood).of(0, 1, level=1)

    work.check()
    cell = parts.codes.astype(np.intp) * shape[1] + chosen.codes
    # The chosen feature's own values are left out, so that its levels carry all of its effect.
    own_values = [1, *range(len(main.features) - len(behind), len(main.features))]
    left_out = {0, *own_values, *map(main.curves.get, own_values)}
    held = (term for term in range(len(main.matrix.widths)) if term not in left_out)
    matrix = ModelMatrix.of([Indicators(cell, shape[0] * shape[1]), *map(main.matrix.term, held)])
    model = fit(matrix, likelihood.robust(), ridge=FAINT_RIDGE)
    present = np.unique(chosen.codes)
    part, level = (
        a.ravel()
        for a in np.meshgrid(range(shape[0]), present[present != reference], indexing="ij")
    )
    own, base = part * shape[1] + level, part * shape[1] + reference
    risks = patients.response.risks(cell, shape[0] * shape[1])
    reasons = np.select(
        [risks.n == 0, risks.events == 0, likelihood.only_events(risks.events, risks.n)],
        ["no patients", "no events", "only events"],
        "",
    )
    notes = [
        next((f"{reasons[c]} at “{chosen.levels[c % shape[1]]}”" for c in pair if reasons[c]), "")
        for pair in zip(own, base, strict=True)
    ]
    gap = np.where(
        np.array(notes) == "", model.coefficients[own] - model.coefficients[base], np.nan
    )
    # A part with few clusters or few patients cannot show its own spread.
    both = np.stack([model.covariance, model.inverse])
    variances = both[:, own, own] + both[:, base, base] - 2 * both[:, own, base]
    margin = model.critical * np.sqrt(variances.max(axis=0))
    effect = patients.response.effect(likelihood)
    table = pd.DataFrame(
        {
            "subcollection": [parts.levels[index] for index in part],
            "level": [chosen.levels[index] for index in level],
            **{name: values[own] for name, values in risk_columns(risks).items()},
            "reference_n": risks.n[base],
            "reference_events": risks.events[base],
            "reference_risk": risks.risk[base],
            "ratio": effect.of(gap),
            "ratio_low": effect.of(gap - margin),
            "ratio_high": effect.of(gap + margin),
            "note": notes,
        }
    )
    return table, test

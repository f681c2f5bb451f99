"""All that is known of a treatment's effect, for a script or a notebook."""

from dataclasses import dataclass, field

import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.groups.rules import GroupRules
from ceda_core.analysis.options import DEFAULT_SEARCH, SearchOptions, with_search_keywords
from ceda_core.analysis.treatment.differences import effect_differences
from ceda_core.analysis.treatment.overall import Terms, arm_effects
from ceda_core.analysis.treatment.subgroups import risk_bands, subgroup_effects
from ceda_core.cohort.model import Cohort
from ceda_core.display import Plotted


@dataclass(frozen=True, eq=False, repr=False)
class TreatmentEffects(Plotted):
    """Whether a treatment works, and for whom.

    `overall`, `forest`, `bands` and `table` compare one `arm` with the control in each row:

    - `n`, `arm_n`, `arm_events`, `control_n`, `control_events`: the patients and their events.
    - `risk` and `control_risk`, which for a number are means, and their `difference`.
    - `ratio`: of the risks; of hazards over all follow-up for a time; of odds in a case-control
      study. For a number it is the difference of means again. `terms.scale.name` says which.
    - `odds_ratio`, where `ratio` is of risks: what the forest plot draws and its tests compare.
    - `nnt`: the number needed to treat, or to harm, for one event.

    Each estimate has a 95% interval in the columns that end in `_low` and `_high`.
    """

    shown = ("arm", "conditions", "n", "ratio", "expected_ratio", "p_value", "returns")

    table: pd.DataFrame
    """The confirmed groups, strongest first: `features`, `levels`, `conditions`; a `direction` of
    "-" where the ratio is lower than in the other patients; `expected_ratio`, `expected_risk` and
    `expected_control_risk`, which allow for the group's having been picked; a `p_value` that allows
    for the search; and how often it `returns` in four fifths of the patients."""
    overall: pd.DataFrame
    """A row for each arm but the control. `p_adjusted` allows for the number of arms."""
    forest: pd.DataFrame
    """A row for each `level` of each `feature`, the `prespecified` ones first. `p_interaction` is
    the feature's own test, and `p_adjusted` allows for the number of features of its kind."""
    bands: pd.DataFrame
    """A row for each `band` of baseline risk, with its mean `predicted` risk."""
    p_value: float
    """For any difference in effect, allowing for the whole search. NaN with too few patients."""
    modifiers: pd.DataFrame
    """Each feature's best single condition, strongest first, with such a `p_value`."""
    tests: pd.DataFrame
    """Each arm's `p_value`, its groups `tried`, and the difference between two halves of the
    patients that is `missable`: smaller ones are found less than four times in five."""
    balance: pd.DataFrame | None
    """For an exposure: each feature's standardised difference `before` and `after` weighting."""
    overlap: pd.DataFrame | None
    """For an exposure: the patients of each arm by their chance of having had it."""
    notes: tuple[str, ...]
    """Which patients, arms and features were left out, and why."""
    terms: Terms = field(repr=False)
    rules: GroupRules = field(repr=False)

    def members(self, table: pd.DataFrame) -> pd.DataFrame:
        """Which rows of any table are in which group, as `Groups.members` gives them."""
        return self.rules.members(self.table, table)

    def _heading(self) -> str:
        terms = self.terms
        lines = [
            f"{terms.name(row['arm'])} against {terms.name(terms.control)}: {terms.scale.name} "
            f"{terms.ratio(row)}, {text.p_is(row['p_value'])}"
            for row in self.overall.to_dict("records")
        ]
        test = text.p_is(self.p_value) if text.defined(self.p_value) else "not tested"
        found = text.counted(len(self.table), "confirmed group")
        return ". ".join([*lines, f"Any difference in effect: {test}; {found} in .table"])

    def _remarks(self) -> tuple[str, ...]:
        return self.notes


@with_search_keywords
@work.remembering()
def treatment_effects(
    cohort: Cohort, *, search: SearchOptions = DEFAULT_SEARCH
) -> TreatmentEffects:
    """Compare each arm with the control, and search for patients in whom the effect differs.

    Args:
        cohort: The patients, from `prepare` with a `treatment`, or from `build` or `split`.
        search: Its `max_order` (at most 2 here), `seed` and `alpha` apply, and can also be given
            as keywords: `seed=1`.

    Returns:
        The effect overall, by subgroup and by baseline risk, and the confirmed groups.

    Example:
        >>> from ceda_core import build
        >>> from ceda_core.demos import DEMOS
        >>> demo = DEMOS["indomethacin"]
        >>> effects = treatment_effects(build(demo.table(), demo.recipe))
        >>> effects.overall[["risk", "control_risk", "ratio"]].round(2).to_numpy().tolist()
        [[0.09, 0.17, 0.54]]
    """
    overall = work.reuse(arm_effects, cohort)
    found = work.reuse(effect_differences, cohort, search=search)
    return TreatmentEffects(
        table=found.table,
        overall=overall.table,
        forest=work.reuse(subgroup_effects, cohort),
        bands=work.reuse(risk_bands, cohort, seed=search.seed),
        p_value=found.p_value,
        modifiers=found.modifiers,
        tests=found.tests,
        balance=overall.balance,
        overlap=overall.overlap,
        notes=(
            *(f"{text.counted(n, 'patient')} {why}" for n, why in overall.left_out),
            *overall.notes,
        ),
        terms=overall.terms,
        rules=found.rules,
    )

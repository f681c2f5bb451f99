"""Does the treatment work?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ceda_core import text, work
from ceda_core.analysis.treatment.estimates import effects
from ceda_core.analysis.treatment.pairs import arm_pairs, named_arms
from ceda_core.cohort.model import Cohort
from ceda_core.display import Result
from ceda_core.measures import Measure
from ceda_core.responses.effects import Scale
from ceda_core.stats.inference.contrasts import holm

_ANSWERS = ("yes", "no", "true", "false", "low", "medium", "high", "none")


@dataclass(frozen=True)
class Terms:
    """What is compared with what, and how its figures are written."""

    label: str
    """Of the treatment's column."""
    control: str
    randomised: bool
    adjusted_for: str
    measure: Measure
    scale: Scale
    model_scale: str
    """What the tests of a difference in effect hold constant: "odds ratio"."""

    def name(self, arm: str) -> str:
        """An arm inside a sentence. A code or an answer says nothing without its column."""
        bare = not any(map(str.isalpha, arm)) or len(arm) < 2 or arm.casefold() in _ANSWERS
        return f"{self.label} = {arm}" if bare else arm

    def gap(self, *figures: float) -> str:
        """A difference with its interval."""
        return self.measure.finer.difference(*figures)

    def ratio(self, row: Any, prefix: str = "") -> str:
        """The `ratio` in one row of a table of effects, with its interval."""
        figures = (row[f"{prefix}ratio{end}"] for end in ("", "_low", "_high"))
        return text.ratio(*figures) if self.scale.multiplies else self.gap(*figures)

    def difference(self, row: Any) -> str:
        """The same for its `difference`."""
        return self.gap(*(row[f"difference{end}"] for end in ("", "_low", "_high")))

    def counts(self, row: Any, side: str) -> str:
        """Of the "arm" or the "control": "27/295" or, for a number, "5.2 in 295"."""
        figure = row["risk" if side == "arm" else "control_risk"]
        return self.measure.cell(figure, row[f"{side}_events"], row[f"{side}_n"])


@dataclass(frozen=True, eq=False, repr=False)
class ArmEffects(Result):
    """Each arm against the control. `TreatmentEffects.overall` describes the `table`."""

    table: pd.DataFrame
    terms: Terms
    notes: tuple[str, ...]
    left_out: tuple[tuple[int, str], ...]
    """Numbers of patients, each with the rest of its sentence."""
    balance: pd.DataFrame | None
    overlap: pd.DataFrame | None


def arm_effects(cohort: Cohort) -> ArmEffects:
    """The treatment was chosen beforehand, so its test pays nothing for any search."""
    arms, response = named_arms(cohort), cohort.response
    paired = work.reuse(arm_pairs, cohort)
    rows = [effects(pair, np.zeros(pair.cohort.n, np.intp), 1) for pair in paired.pairs]
    scale = response.arm_scale
    terms = Terms(
        arms.feature.label,
        str(arms.control),
        arms.randomised,
        paired.pairs[0].cohort.study.adjusted_for,
        response.measure,
        scale,
        f"{response.scale} ratio" if scale.multiplies else scale.name,
    )

    def gathered(part: str) -> pd.DataFrame | None:
        if arms.randomised:
            return None
        each = (getattr(pair, part).assign(arm=pair.arm) for pair in paired.pairs)
        return pd.concat(each, ignore_index=True)

    table, notes = pd.concat(rows, ignore_index=True), tuple(paired.notes)
    table["p_adjusted"] = holm(table["p_value"].to_numpy())
    return ArmEffects(
        table, terms, notes, (*paired.left_out,), gathered("balance"), gathered("overlap")
    )

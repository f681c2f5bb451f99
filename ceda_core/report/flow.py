"""From the file's rows to the patients analysed, as a table and as a diagram."""

import numpy as np
import pandas as pd

from ceda_core import text
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.review import Review
from ceda_core.recipe import Recipe
from ceda_core.report.disclosure.ledger import Ledger, stand_ins
from ceda_core.report.disclosure.release import Release
from ceda_core.report.disclosure.summaries import HIDDEN
from ceda_core.report.figures.flow import flow_figure
from ceda_core.report.parts import Drawn, Table


def flow(review: Review, recipe: Recipe, whole: Release, cohort: Cohort) -> tuple[Table, Drawn]:
    """The rows read, those left out, those analysed, and the arms that they are in."""
    steps = [(_reason(step.reason, review, recipe), step.rows) for step in review.flow.exclusions]
    if others := review.flow.analysed - cohort.n:
        steps.append((f"Not in the sub-collection {cohort.title}", others))
    # No other count is about the excluded rows, so they have a ledger to themselves.
    step = stand_ins(np.array([rows for _, rows in steps], int))
    excluded = Ledger(len(step), whole.limit)
    hidden = [not excluded.admit([step == at]) for at in range(len(steps))]
    if others:
        hidden[-1] |= not whole.admit(~np.isin(whole.cohort.rows, cohort.rows), "size")
    read = "Rows read, with those that the sheet hides" if review.flow.hidden else "Rows read"
    # The first row is the sum of the rest, and is the least missed.
    first = read, review.flow.read if excluded.admit([step >= 0]) else HIDDEN
    left_out = [
        (f"Left out: {why}", HIDDEN if secret else n)
        for (why, n), secret in zip(steps, hidden, strict=True)
    ]
    last, arms = (f"{cohort.study.unit.capitalize()}s analysed", cohort.n), []
    if (given := cohort.study.arms) and given.feature.name in cohort.names:
        arm = whole.within(cohort).merged_feature([given.feature.name], "size")
        arms = list(zip(map(arm.describe, arm.levels), np.bincount(arm.codes), strict=True))
    frame = pd.DataFrame([first, *left_out, last, *arms], columns=["Step", "Rows"])
    table = Table.of("Patient flow", "Patient flow", "", frame, section="Supplement")
    boxes = [
        [(name, f"n {n}" if isinstance(n, str) else f"n = {text.count(n)}") for name, n in own]
        for own in ([first], left_out, [last], arms)
    ]
    caption = f"{cohort.title}, from the rows of the file to the analysis."
    caption += " Counts are unweighted." * cohort.study.is_weighted
    return table, Drawn("flow", "Patient flow", caption, flow_figure(*boxes))


def _reason(reason: str, review: Review, recipe: Recipe) -> str:
    """A filter on an identifier or on free text lists values that may name patients."""
    for column in (review.column(rule.column) for rule in recipe.filters):
        naming = column.role in ("identifier", "text") or column.name == review.patient_id
        if naming and f"“{column.label}" in reason:
            return f"Outside a filter on {column.label}"
    return reason

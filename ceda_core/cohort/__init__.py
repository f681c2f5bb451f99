"""From a table and a recipe to a cohort: column roles, bins and responses."""

from ceda_core.cohort.alignment import Aligned, align, new_patients
from ceda_core.cohort.build import prepare
from ceda_core.cohort.derived import freeze_groups
from ceda_core.cohort.draft import patients_before_response, response_columns
from ceda_core.cohort.filters import describe
from ceda_core.cohort.model import Cohort
from ceda_core.cohort.other_tables.carrying import carried_over, is_same_table, named_columns
from ceda_core.cohort.other_tables.frozen import frozen_recipe, prepare_like
from ceda_core.cohort.other_tables.matching import Mismatch, mismatches
from ceda_core.cohort.recipe_check import check_recipe
from ceda_core.cohort.review import ColumnReview, Review
from ceda_core.cohort.setup.known_at_start import KnownAtStart, Placed
from ceda_core.cohort.setup.question import Answer, Question
from ceda_core.cohort.setup.rows import ONE_ROW_EACH
from ceda_core.cohort.setup.sources import take_evident
from ceda_core.cohort.split import Subcollection, select, subcollections
from ceda_core.cohort.visits import onset_response

__all__ = [
    "ONE_ROW_EACH",
    "Aligned",
    "Answer",
    "Cohort",
    "ColumnReview",
    "KnownAtStart",
    "Mismatch",
    "Placed",
    "Question",
    "Review",
    "Subcollection",
    "align",
    "carried_over",
    "check_recipe",
    "describe",
    "freeze_groups",
    "frozen_recipe",
    "is_same_table",
    "mismatches",
    "named_columns",
    "new_patients",
    "onset_response",
    "patients_before_response",
    "prepare",
    "prepare_like",
    "response_columns",
    "select",
    "subcollections",
    "take_evident",
]

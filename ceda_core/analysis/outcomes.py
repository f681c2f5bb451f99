"""What became of each patient, and what each is called."""

import numpy as np
from numpy.typing import NDArray

from ceda_core.cohort.model import Cohort, Feature
from ceda_core.cohort.response import CategoryResponse, Response
from ceda_core.cohort.timed import TimeResponse
from ceda_core.stats.survival import CENSORED


def outcome_of(response: Response) -> Feature:
    """The category that each patient was seen in, with one more for those censored early."""
    if isinstance(response, CategoryResponse):
        return Feature("outcome", response.label, response.categories, response.codes)
    assert isinstance(response, TimeResponse)
    unknown = (response.status == CENSORED) & (response.time < response.horizon)
    codes = np.where(unknown, len(response.categories), response.weights.argmax(axis=1))
    levels = (*response.categories, f"Follow-up ended before {response.when(response.horizon)}")
    return Feature("outcome", response.label, levels, codes.astype(np.uint8))


def well_categories(response: Response) -> NDArray[np.intp]:
    """The levels of `outcome_of` that mean known to be well: not censored, no competing event."""
    if isinstance(response, TimeResponse):
        return np.array([len(response.categories) - 1])
    return np.flatnonzero(~response.require_risk())


def names_of(cohort: Cohort, patients: NDArray[np.integer]) -> list[str]:
    """Some patients' IDs or, where there is none, their rows in the table counted from 1."""
    ids = [""] * len(patients) if cohort.ids is None else cohort.ids[patients]
    return [name or f"Row {row + 1}" for name, row in zip(ids, cohort.rows[patients], strict=True)]

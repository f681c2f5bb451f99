"""What makes a wide table quick changes nothing in what is made of it."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from ceda_core.cohort.assessment import Assessment, Groundwork
from ceda_core.cohort.review import review, review_of
from ceda_core.columns import values
from ceda_core.columns.bins import roundest
from ceda_core.recipe import Categories, ColumnChoice, Recipe


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(8, 2, (120, 6)).round(2)).add_prefix("gene")
    table.iloc[:9, 1], table.iloc[:4, 2], table.iloc[0, 3] = np.nan, 999, np.inf
    table.iloc[:3, 4] = 0.0, -0.0, 16.0**-65
    return table.assign(
        ill=rng.choice(["Yes", "No"], 120),
        reads=rng.poisson(30, 120),
        code=2**60 + np.arange(120),
        empty=np.nan,
        stage=rng.integers(0, 2, 120),
    )


def test_numbers_that_are_sorted_together_are_read_as_each_is_alone(table, monkeypatch):
    monkeypatch.setattr(values, "_BATCH_CELLS", 500)
    together = review(table, Recipe())
    monkeypatch.setattr(values, "_SHORT", 0)
    assert together.columns == review(table, Recipe()).columns
    assert together.column("code").distinct == 120


def test_earlier_recipes_leave_no_trace_in_a_review(table):
    ill, shared = Categories(columns=["ill"]), Groundwork()
    for recipe in (
        Recipe(),
        Recipe(response=ill),
        Recipe(response=ill, columns={"gene0": ColumnChoice(use=False)}),
        Recipe(response=ill, columns={"gene0": ColumnChoice(cuts=[8])}),
        Recipe(response=Categories(columns=["stage"], reference=[1])),
        Recipe(),
    ):
        reviewed = review_of(Assessment(table, recipe, groundwork=shared))
        assert reviewed.columns == review(table, recipe).columns


def test_the_roundest_number_has_the_coarsest_step_that_fits():
    for low, high in np.sort(np.random.default_rng(0).choice(30_000, (500, 2), replace=False)):
        step = next(step for step in (10_000, 1000, 100, 10, 1) if high // step > low // step)
        found = Fraction(str(roundest(low / 1000, high / 1000))) * 1000
        assert low < found <= high
        assert found % step == 0

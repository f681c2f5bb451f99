"""Whatever the cells and the choices, the result is a sound cohort or a plain message."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from ceda_core import Recipe, TimeToEvent, build
from ceda_core.cohort.review import review
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, Onset, RowFilter, Visits

ROWS = 16
NAMES = ["id", "time", "died", "visit_date"]
TYPED = ["", "NA", "Missing", "Other", "yes", "No", "<1", ">9", "1,5", "01", "3/4/2020", "120/80"]
CELLS = [
    st.integers(0, 1),
    st.integers(-9, 30) | st.just(999),
    st.floats() | st.floats(0, 10),
    st.sampled_from(TYPED) | st.integers(0, 50).map(str),
    st.text("0123456789.,-/<e %aé", max_size=6),
    st.dates().map(str),
]
name = st.sampled_from(NAMES)
column = st.sampled_from(CELLS).flatmap(
    lambda cell: (
        st.lists(cell, min_size=ROWS, max_size=ROWS)
        | st.lists(cell | st.none(), min_size=ROWS, max_size=ROWS)
    )
)
choice = st.builds(
    ColumnChoice,
    use=st.none() | st.booleans(),
    kind=st.sampled_from([None, None, "number", "category", "date", "text"]),
    cuts=st.sampled_from([None, None, (), (1,), (0.5, 3)]),
    binning=st.sampled_from([None, "quantiles", "widths", "gaps"]),
    level_labels=st.sampled_from([{}, {"0": "1"}, {"1": "Missing"}]),
)
recipes = st.builds(
    Recipe,
    columns=st.dictionaries(name, choice),
    response=st.builds(Categories, columns=st.lists(name, min_size=1, max_size=2))
    | st.builds(
        TimeToEvent,
        time=name,
        status=name,
        event=st.just((1,)),
        start=st.none() | name,
        drop_negative=st.booleans(),
    ),
    filters=st.sampled_from([(), (), (RowFilter(column="time", low=1),)]),
    visits=st.sampled_from(
        [None, None, Visits(), Visits(time="time", onset=Onset(column="died", values=(1,)))]
    ),
)


@given(st.fixed_dictionaries(dict.fromkeys(NAMES, column)), recipes)
def test_the_review_and_the_cohort_agree(columns, recipe):
    table = pd.DataFrame(columns)
    found = review(table, recipe)
    assert found.flow.analysed == ROWS - sum(step.rows for step in found.flow.exclusions)
    try:
        cohort = build(table, recipe)
    except CedaError as error:
        assert found.problem == str(error)
        return
    assert (found.problem, found.flow.analysed) == (None, cohort.n)
    assert cohort.names == tuple(column.name for column in found.columns if column.used)
    np.testing.assert_allclose(cohort.response.weights.sum(axis=1), 1)
    for feature in cohort.features:
        assert len(set(feature.levels)) == len(feature.levels)
        counts = np.bincount(feature.codes, minlength=len(feature.levels))
        assert tuple(counts) == found.column(feature.name).counts

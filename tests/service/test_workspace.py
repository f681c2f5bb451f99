import io
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from ceda_core import CedaError, Recipe, build
from ceda_core.cohort import assessment
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories, ColumnChoice


@pytest.fixture
def source(space, csv):
    return space.add("visitor", "ward.csv", io.BytesIO(csv)).id


def test_an_edit_reads_and_bins_the_columns_once(space, source, monkeypatch):
    recipe = Recipe(
        response=Categories(columns=("ill",)), columns={"score": ColumnChoice(cuts=(2,))}
    )
    table = space.table(source, recipe.reading)
    expected = review(table, recipe), build(table, recipe).fingerprint
    steps = {name: Mock(wraps=getattr(assessment, name)) for name in ("make_draft", "make_levels")}
    for name, step in steps.items():
        monkeypatch.setattr(assessment, name, step)

    assert (space.review(source, recipe), space.whole(source, recipe).fingerprint) == expected
    assert [step.call_count for step in steps.values()] == [1, len(table.columns)]


@pytest.mark.parametrize(
    ("response", "cause"),
    [(None, "Choose a response"), (Categories(columns=("sick",)), "no column 'sick'")],
)
def test_a_recipe_without_a_cohort_is_still_reviewed(space, source, response, cause):
    recipe = Recipe(response=response)
    assert [c.name for c in space.review(source, recipe).columns] == ["ill", "ward", "score"]
    with pytest.raises(CedaError, match=cause):
        space.whole(source, recipe)


def test_edits_of_a_wide_table_redo_only_their_columns_and_give_what_a_fresh_start_gives(
    space, monkeypatch
):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 320))).add_prefix("g")
    table["ill"], table.loc[:3, "g1"] = ["Yes", "No"] * 20, 999
    source = space.add("visitor", "wide.csv", io.BytesIO(table.to_csv(index=False).encode())).id
    table = space.table(source, Recipe().reading)
    space.review(source, Recipe())
    for choices in ({"g1": ColumnChoice(missing=()), "g2": ColumnChoice(cuts=(0,))}, {}):
        recipe = Recipe(response=Categories(columns=("ill",)), columns=choices)
        expected = review(table, recipe), build(table, recipe).fingerprint
        with monkeypatch.context() as patched:
            patched.setattr(assessment, "make_levels", made := Mock(wraps=assessment.make_levels))
            assert (
                space.review(source, recipe),
                space.whole(source, recipe).fingerprint,
            ) == expected
        assert {call.args[0].name for call in made.call_args_list} <= {"g1", "g2", "ill"}

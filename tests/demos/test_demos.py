import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.demos import DEMOS, known_recipe


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_every_demo_is_ready_to_analyse(demo):
    table = demo.table()
    pd.testing.assert_frame_equal(table, demo.table())
    assert set(demo.recipe.columns) <= set(table)
    assert demo.simulated == demo.title.startswith("Simulated")
    cohort = ceda.build(table, demo.recipe)
    assert cohort.problem() is None
    if demo.recipe.perspective:
        parts = ceda.split(cohort, demo.recipe.perspective).values()
        assert [part.problem() for part in parts] == [None] * len(parts)


@pytest.mark.parametrize("key", ["nhanes", "nhefs", "alzheimer", "simulation-20"])
def test_no_patient_or_column_is_left_out(key):
    table = DEMOS[key].table()
    cohort = ceda.build(table, DEMOS[key].recipe)
    assert (cohort.n, len(cohort.features)) == (len(table), table.shape[1] - 2)


def test_nhanes():
    table = DEMOS["nhanes"].table()
    assert table.shape == (5247, 20)
    assert (table["Age"].min(), table["Age"].max()) == (20, 80)
    stroke = (table["Stroke"] == "Yes").groupby(table["General health"]).mean()
    assert list(stroke.index) == ["Excellent", "Very good", "Good", "Fair", "Poor"]
    assert stroke.is_monotonic_increasing


def test_nhefs():
    table = DEMOS["nhefs"].table()
    assert table["Status"].value_counts().to_dict() == {"Alive": 1311, "Died": 318}
    assert table["Months"].between(1, 120).all()
    assert (table.loc[table["Status"] == "Alive", "Months"] == 120).all()


@pytest.fixture(scope="module")
def brfss(data_dir):
    return ceda.read_table(data_dir / "brfss2015.csv.gz")


def test_the_brfss_recipe_gives_the_published_sub_collection(brfss):
    recipe = known_recipe(brfss).recipe
    part = ceda.split(ceda.build(brfss, recipe), recipe.perspective)["Poor", "18 to 49"]
    counts = ceda.contingency(part, ["HighBP"]).table
    assert part.n == 1776
    assert sorted(counts.loc["Yes"]) == [52, 63, 175, 643]


def test_every_brfss_label_is_used(brfss):
    recipe = known_recipe(brfss).recipe
    assert set(recipe.columns) == set(brfss)
    # Without these as the response, they are features like the rest.
    other = recipe.model_copy(
        update={"response": recipe.response.model_copy(update={"columns": ("Smoker",)})}
    )
    for feature in (*ceda.build(brfss, recipe).features, *ceda.build(brfss, other).features):
        if labels := recipe.columns[feature.name].level_labels:
            assert feature.levels == tuple(labels.values())


def test_other_tables_get_no_recipe(brfss):
    assert known_recipe(brfss.drop(columns="Stroke")) is None
    assert known_recipe(brfss.assign(Age=brfss["Age"] * 5 + 15)) is None
    assert known_recipe(brfss.assign(Sex="F")) is None

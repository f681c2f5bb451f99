"""Recipes and formulas that the release saved open whole, and give what they gave then."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cohort import check_recipe
from ceda_core.recipe import Origin, read_recipe

SAVED = Path(__file__).parent / "saved"
DATA = SAVED / "visits.csv"


def stored(name):
    return json.loads((SAVED / f"{name}.json").read_text("utf-8"))


EXPECTED = stored("expected")


def assert_holds(new, old):
    """Fields may have been added since, but each old one has its old value."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("name", EXPECTED["cohorts"])
def test_a_recipe_opens_whole_from_its_file_and_from_the_browser(name):
    saved = read_recipe(SAVED / f"recipe-{name}.json")
    assert_holds(json.loads(saved.to_json()), stored(f"recipe-{name}"))
    assert ceda.Recipe.model_validate(stored(f"browser-{name}")["recipe"]) == saved.recipe
    assert check_recipe(saved, ceda.read_table(DATA, saved.recipe.reading), saved.origin) == []
    assert saved.origin == Origin.of(DATA)


@pytest.mark.parametrize("name", EXPECTED["cohorts"])
def test_a_recipe_gives_the_cohort_that_it_gave(name):
    recipe, then = ceda.load_recipe(SAVED / f"recipe-{name}.json"), EXPECTED["cohorts"][name]
    cohort = ceda.build(ceda.read_table(DATA, recipe.reading), recipe)
    assert cohort.rows.tolist() == then["rows"]
    features = {
        f.name: [f.label, list(f.levels), "".join(map(str, f.codes))] for f in cohort.features
    }
    assert features == then["features"]
    assert list(cohort.response.categories) == then["categories"]
    for field, values in then["response"].items():
        np.testing.assert_allclose(getattr(cohort.response, field), values, rtol=1e-12)


@pytest.mark.parametrize("name", EXPECTED["scores"])
def test_a_formula_opens_whole_and_gives_the_scores_that_it_gave(name):
    saved = ceda.load_formula((SAVED / f"formula-{name}.json").read_bytes())
    assert_holds(json.loads(saved.to_json()), stored(f"formula-{name}"))
    table = ceda.read_table(DATA, ceda.load_recipe(SAVED / "recipe-categories.json").reading)
    then = pd.DataFrame(EXPECTED["scores"][name])
    pd.testing.assert_frame_equal(saved.apply(table), then, check_dtype=False, rtol=1e-12)

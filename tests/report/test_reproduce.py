"""A saved recipe and an exported script lead to the same numbers."""

import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cli import main
from ceda_core.cohort import check_recipe
from ceda_core.cohort.split import chosen
from ceda_core.demos import DEMOS
from ceda_core.exports import csv_text
from ceda_core.recipe import ColumnChoice, Origin, RowFilter, SavedRecipe, Search, parse_recipe
from ceda_core.report.reproduce import script
from tests.report.wards import AWKWARD, RECIPES, ward

CHOICES = {
    "columns": {"weight": ColumnChoice(cuts=(70.05, 90), label="'''\n\"\"\"</script>")},
    "filters": (RowFilter(column="kind", values=AWKWARD), RowFilter(column="weight", low=55)),
    "perspective": ("sex",),
    "subcollection": ("F",),
    "search": Search(seed=4, max_order=2),
}


def run(text):
    names = {}
    exec(text, names)
    return names


@pytest.mark.parametrize("kind", ["fused", "competing"])
def test_the_script_and_the_reloaded_recipe_give_the_same_tables(
    kind, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["script.py"])
    file, recipe = "it's a ward.csv", RECIPES[kind].model_copy(update=CHOICES)
    ward(kind).to_csv(file, index=False)
    cohort = chosen(ceda.build(ceda.read_table(file), recipe), recipe)
    ranking = ceda.rank(cohort, 2, seed=4).table

    names = run(script(recipe, Origin.of(file), tested=True))
    assert names["recipe"] == recipe
    pd.testing.assert_frame_equal(names["ranking"].table, ranking)
    pd.testing.assert_frame_equal(
        names["groups"].table, ceda.major_categories(cohort, 2, seed=4).table
    )

    ceda.save_recipe(recipe, "recipe.json", file)
    assert ceda.load_recipe("recipe.json") == recipe
    assert "MRN-" not in (tmp_path / "recipe.json").read_text()
    capsys.readouterr()
    assert main(["rank", file, "--recipe", "recipe.json"]) == 0
    out, err = capsys.readouterr()
    assert out == csv_text(ranking) and "other data" not in err


def test_a_demo_script_needs_no_file():
    demo = DEMOS["nhefs"]
    recipe = demo.recipe.model_copy(update={"search": Search(max_order=1)})
    names = run(script(recipe, Origin(name=demo.title, demo="nhefs"), tested=False))
    assert names["cohort"].fingerprint == ceda.build(demo.table(), recipe).fingerprint


def test_other_data_gets_a_notice_and_missing_columns_are_named():
    table, origin = ward(), Origin(name="a.csv", sha256="a")
    saved = SavedRecipe(origin=origin, columns=tuple(table), recipe=RECIPES["binary"])
    assert check_recipe(saved, table, Origin(name="renamed.csv", sha256="a")) == []
    other, lacking = check_recipe(
        saved, table.drop(columns="site"), Origin(name="a.csv", sha256="b")
    )
    assert "other data (a.csv)" in other and lacking.endswith("had: site.")
    with pytest.raises(
        ceda.CedaError, match=r"died, sex and site\. It cannot do without died and sex"
    ):
        check_recipe(saved, table.drop(columns=["died", "sex", "site"]), origin)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2", "not a recipe"),
        (b"\xff\xfe\x00", "not a recipe"),
        (b"[]", "not a recipe"),
        (b'{"recipe": {"version": 2}}', "another version"),
        (b'{"recipe": {"search": {"seed": -1}}}', "What it says about the search cannot be read"),
        (b'{"version": 1, "patient_id": [], "adjust": 3}', "patients' IDs and what is adjusted"),
        (b'{"recipe": {}, "origin": []}', "damaged. Part of it cannot be read"),
    ],
)
def test_a_file_that_is_no_recipe_says_why(content, cause):
    with pytest.raises(ceda.CedaError, match=cause):
        parse_recipe(content)

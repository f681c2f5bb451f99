"""No small count follows from everything that a report and its workbook print."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.demos import DEMOS
from ceda_core.recipe import Categories, Pin, Recipe, Sharing, TimeToEvent
from tests.report.attacker import Attacker, small_set
from tests.report.wards import tables

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


def attack(table, recipe, *pins):
    recipe = recipe.model_copy(update={"sharing": Sharing(pins=pins)})
    report = ceda.make_report(table, recipe)
    return report, Attacker(table, recipe, report)


@pytest.mark.parametrize(
    ("demo", "conditions", "printed", "left"),
    [
        ("nhanes", ["Age: under 50", "Difficulty walking: No"], 2224, 2),
        ("nhefs", ["Sex: Female", "Marital status: Married"], 604, 1),
    ],
)
@pytest.mark.slow
def test_a_demo_keeps_back_the_group_that_its_baseline_would_undo(demo, conditions, printed, left):
    report, attacker = attack(DEMOS[demo].table(), DEMOS[demo].recipe)
    assert small_set(attacker.sets) is None
    group = attacker.group(conditions)
    assert printed in map(np.sum, attacker.sets) and group.sum() == printed - left
    assert small_set([*attacker.sets, group]) == left
    assert (tables(report)["confirmed-groups"].frame["Patients"] != "hidden").mean() > 0.8


def test_a_pinned_table_and_the_baseline_solve_no_cell(data_dir):
    recipe = Recipe(response=TimeToEvent(time="dtime", status="death", event=("1",)))
    pin = Pin(figure="table", features=("age", "meno"))
    report, attacker = attack(ceda.read_table(data_dir / "rotterdam.csv"), recipe, pin)
    assert report.figures[-1].figure and small_set(attacker.sets) is None
    rows = ceda.contingency(attacker.whole, pin.features).rows
    large = [attacker.whole.members(pin.features, each) for each in rows["levels"][rows["n"] > 10]]
    assert 8 in set(rows["n"]) and small_set([*attacker.sets, *large])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_random_tables_with_rare_levels_and_every_pin(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(400, 1500)
    table = pd.DataFrame(
        {name: rng.choice(list("pqrs"), n, p=rng.dirichlet([9, 7, 3, 0.4])) for name in "abcde"}
    )
    table["e"] = table["a"].where(rng.random(n) < 0.97, table["e"])
    table = table.mask(rng.random(table.shape) < 0.004)
    chance = 0.1 + 0.3 * (table["a"] == "p") + 0.4 * ((table["b"] == "p") & (table["c"] != "p"))
    table["ill"] = np.where(rng.random(n) < chance, "Yes", "No")
    response = Categories(columns=("ill",))
    group = {"features": ("a", "b"), "levels": ("p", "p")}
    pins = [
        Pin(figure="table", features=("a", "e")),
        Pin(figure="table", features=("b",), within={"d": "q"}),
        Pin(figure="risks", features=("b", "c")),
        Pin(figure="expansion", features=("a",), added=("b", "c")),
        Pin(figure="groups", within={"d": "p"}),
        Pin(figure="reliability", **group),
    ]
    if seed % 2:
        table["days"] = rng.integers(1, np.where(table["ill"] == "Yes", 120, 400))
        response = TimeToEvent(time="days", status="ill", event=("Yes",), cuts=(50, 100))
        pins += [Pin(figure="curves", **group), Pin(figure="curves", features=("c",))]
    recipe = Recipe(
        response=response, perspective=("d",), subcollection=("p",) * (seed > 8) or None
    )
    report, attacker = attack(table, recipe, *pins)
    assert sum(drawn.figure is not None for drawn in report.figures) >= 5
    assert len(attacker.sets) > 80 and small_set(attacker.sets) is None

from itertools import product

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.groups import definitions, group_reliability
from ceda_core.cohort import freeze_groups
from ceda_core.columns.steps import steps_of
from ceda_core.recipe import Pin
from ceda_core.recipe.derivations import GroupCount
from ceda_core.report.disclosure.release import Release
from ceda_core.stats.counting.ranges import RangeCounter, Ranges
from ceda_core.stats.counting.tables import WeightCounter, all_sets
from tests.clinic import plain_matrix
from tests.cohorts import allowed
from tests.planted import planted, prepared, recovers

FEATURES = ["age", "sugar", "falls", "sex"]
HEALTH = ["Poor", "Fair", "Good", "Very good", "Excellent"]


def ward(n=3000, seed=0):
    """Every threshold falls on some patients' own values, and some sugars are blank."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(30, 86, n),
            "sugar": np.where(rng.random(n) < 0.1, np.nan, rng.normal(5.7, 1, n).round(1)),
            "falls": rng.integers(0, 5, n),
            "sex": rng.choice(["F", "M"], n),
            "health": rng.choice(HEALTH, n),
        }
    )
    risk = 0.05 + 0.3 * (table["age"] >= 63) + 0.4 * (table["sugar"] < 5.7) * (table["falls"] >= 2)
    onset, leaving = rng.exponential(-1 / np.log1p(-risk)), rng.uniform(0.5, 2, n)
    return table.assign(
        ill=(onset < 1).astype(int),
        stay=rng.normal(5 + 8 * risk, 2),
        years=np.minimum(onset, leaving),
        seen=(onset <= leaving).astype(int),
    )


TABLE, OTHERS = ward(), ward(900, seed=1)
STUDIES = {
    "yes/no": {"response": "ill", "follow_up": False},
    "adjusted": {"response": "ill", "follow_up": False, "adjust": ["sex"]},
    "timed": {"response": ceda.TimeToEvent(time="years", status="seen", event=[1])},
    "number": {"response": "stay"},
}


@pytest.fixture(scope="module")
def cohort():
    return ceda.prepare(TABLE, features=FEATURES, **STUDIES["yes/no"])


def rising(rng, x, risk, **options):
    table = pd.DataFrame({"x": x, "ill": (rng.random(len(x)) < risk).astype(int)})
    found = ceda.major_categories(ceda.prepare(table, "ill", **options)).table
    return [level for (level,) in found.query("direction == '+'")["levels"]]


@pytest.mark.parametrize("order", [1, 2, 3])
def test_tables_of_ranges_are_plain_sums(order):
    rng = np.random.default_rng(order)
    levels, weights = np.array([4, 2, 5, 3]), rng.random((200, 2))
    codes = rng.integers(0, levels[:, None], (4, 200)).astype(np.uint8)
    runs = [[(a, b) for a in range(k) for b in range(a, k)][::-2] for k in levels]
    counter = RangeCounter(WeightCounter(codes, levels, weights), Ranges(runs))
    tables = counter.tables(sets := all_sets(4, order))
    for at, members in enumerate(sets):
        inside = [[(codes[f] >= a) & (codes[f] <= b) for a, b in runs[f]] for f in members]
        plain = [np.all(cell, axis=0) @ weights for cell in product(*inside)]
        assert tables[at] == pytest.approx(np.array(plain))
    assert counter.groups(sets[:1, :0], sets[:1, :0])[0] == pytest.approx(weights.sum(axis=0))


@pytest.mark.parametrize("study", STUDIES)
def test_groups_are_what_their_names_say_of_the_raw_rows(study):
    cohort = ceda.prepare(TABLE, features=FEATURES, **STUDIES[study])
    groups = ceda.major_categories(cohort, 2)
    found, plain = groups.table, plain_matrix(TABLE, groups.table)
    higher = set(found.query("direction == '+'")["conditions"])
    assert {("age: 63 or more",), ("sugar: under 5.7", "falls: 2 or more")} <= higher
    assert (TABLE["age"] == 63).any() and (TABLE["sugar"] == 5.7).any()
    assert found["n"].tolist() == plain.sum(axis=0).tolist()
    for inside, group in zip(plain.T == 1, found.itertuples(), strict=True):
        assert np.array_equal(cohort.members(group.features, group.levels), inside)
        assert group.risk == pytest.approx(cohort.response.risk_of(inside).risk[0])
    assert np.array_equal(groups.members(OTHERS), plain_matrix(OTHERS, found))


def test_ranges_reach_second_files_derived_features_and_one_patient(cohort):
    checked = ceda.validate(cohort, ceda.prepare_like(cohort, OTHERS), max_order=2).table
    assert checked["new_n"].tolist() == plain_matrix(OTHERS, checked).sum(axis=0).tolist()

    recipe = cohort.records.recipe
    spec = GroupCount(
        name="k", groups=freeze_groups(TABLE, recipe, definitions(checked)), cuts=(4,)
    )
    derived = ceda.build(OTHERS, recipe.model_copy(update={"derived": (spec,)})).feature("k")
    assert np.array_equal(derived.codes, plain_matrix(OTHERS, checked).sum(axis=1) >= 4)

    finder = ceda.patient_finder(cohort, max_order=2)
    groups = finder.landscape.table
    assert np.array_equal(finder.landscape.matrix, plain_matrix(TABLE, groups))
    for age in (62, 63):
        values = {"age": age, "sugar": 5.7, "falls": 2, "sex": "F"}
        inside = np.flatnonzero(plain_matrix(pd.DataFrame([values]), groups))
        assert finder.new(values).table.index.tolist() == inside.tolist()
    # The bin that holds 63 lies on both sides of it.
    named = finder.new(values | {"age": cohort.feature("age").levels[2], "falls": "2"})
    assert named.undecided and ("age: 63 or more",) not in set(named.table["conditions"])
    assert group_reliability(cohort, ["age"], ["63 or more"]).error < 0.1


def test_a_range_can_be_pinned_to_a_report():
    pin = Pin(figure="reliability", features=("age",), levels=("63 or more",))
    search = {"max_order": 1}
    recipe = ceda.Recipe(response={"columns": ["ill"]}, sharing={"pins": [pin]}, search=search)
    assert "of age: 63 or more" in ceda.make_report(TABLE[[*FEATURES, "ill"]], recipe).html()


def test_the_published_rule_and_the_tables_keep_their_bins(cohort):
    published = ceda.major_categories(cohort, 2, "published").table
    for features, levels in definitions(published):
        assert all(x in cohort.feature(f).levels for f, x in zip(features, levels, strict=True))
    assert len(published) and len(ceda.contingency(cohort, ["age"]).table) == 4


def test_ranges_are_unions_of_bins_that_the_user_chose():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 3000)
    assert rising(rng, x, 0.1 + 0.3 * (x >= 43), bins={"x": [20, 40, 80]}) == ["40 or more"]


def test_a_band_must_beat_both_of_its_one_sided_forms():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 3000)
    band = rising(rng, x, 0.1 + 0.3 * (x >= 40) * (x < 60))[0]
    assert [*map(int, band.split(" to "))] == pytest.approx([40, 59], abs=1)
    assert rising(rng, x, 0.1 + 0.3 * (x >= 40)) == ["40 or more"]
    assert rising(rng, x % 8, 0.1 + 0.3 * np.isin(x % 8, [2, 5]))[:2] in (["2", "5"], ["5", "2"])


def test_a_second_step_gets_a_group_of_its_own():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 100, 5000)
    assert rising(rng, x, 0.05 + 0.4 * (x >= 50) + 0.3 * (x >= 90)) == ["50 or more", "90 or more"]


@pytest.mark.parametrize(
    ("values", "choice", "names"),
    [
        (HEALTH, {}, ("Poor or Fair", "Fair to Very good", "Fair to Excellent")),
        (["<5", "5-9", "10-19", "20+", "Unknown"], {}, ("under 10", "5 to 19", "5 or more")),
        (["I", "II", "III", "IV"], {}, ("I or II", "II or III", "II to IV")),
        (["b", "a", "d", "c"], {"order": list("badc")}, ("b or a", "a or d", "a to c")),
        ([0, 0.5, 1, 2], {}, ("under 1", "0.5 to under 2", "0.5 or more")),
        (["East", "North", "West", "South"], {}, None),
        ([1, 2, 3], {"level_labels": {"1": "White", "2": "Black", "3": "Asian"}}, None),
    ],
)
def test_only_evident_orders_have_ranges_and_their_names_lead_back(values, choice, names):
    table = pd.DataFrame({"x": np.repeat(values, 20), "ill": [0, 1] * 10 * len(values)})
    recipe = ceda.Recipe(response={"columns": ["ill"]}, columns={"x": choice})
    feature = ceda.build(table, recipe).feature("x")
    if (steps := steps_of(feature)) is None:
        assert names is None
        return
    runs = (0, 1), (1, steps.count - 2), (1, steps.count - 1)
    assert tuple(steps.name(*run) for run in runs) == names
    for (first, last), name in zip(runs, names, strict=True):
        assert np.array_equal(feature.meets(name), table["x"].isin(values[first : last + 1]))
    with pytest.raises(ceda.CedaError, match="x has no level 'over 3'"):
        feature.meets("over 3")


def test_nested_ranges_let_no_small_count_be_subtracted(cohort):
    between = TABLE["age"] == 40
    assert 0 < TABLE["ill"][between].sum() <= 10 < between.sum()
    levels = [("40 or more",), ("41 or more",), ("63 or more",)]
    groups = pd.DataFrame({"features": [("age",)] * 3, "levels": levels})
    assert Release.of(cohort, 10).hidden_groups(groups).tolist() == [False, True, False]


@pytest.mark.slow
@pytest.mark.parametrize("study", ["plain", "adjusted", "timed"])
def test_the_search_pays_for_its_thresholds(study):
    runs, alarms = 60 if study == "timed" else 100, 0
    for seed in range(runs):
        table = planted("noise", seed, study == "timed")[0]
        cohort = prepared(table, adjust=["x0"] if study == "adjusted" else [])
        alarms += not ceda.major_categories(cohort, 1 if study == "timed" else 2).table.empty
    assert alarms <= allowed(runs)


@pytest.mark.slow
@pytest.mark.parametrize("truth", ["two ranges", "a tail", "a slope"])
def test_the_top_group_is_often_the_planted_one(truth):
    recovered = 0
    for seed in range(30):
        table, inside = planted(truth, seed)
        groups = ceda.major_categories(prepared(table), 2)
        higher = groups.table.index[groups.table["direction"] == "+"]
        recovered += len(higher) and recovers(groups.members(table)[higher[0]], inside)
    assert recovered >= 10


@pytest.mark.parametrize("count", [5, 17])
def test_the_codes_of_hospitals_are_in_no_order(count):
    codes = np.arange(400) % count + 1
    table = pd.DataFrame({"hospital": codes, "visits": codes, "ill": np.arange(400) // 200})
    cohort = ceda.prepare(table, "ill", ["hospital", "visits"])
    assert cohort.feature("hospital").ordering is None and cohort.feature("visits").ordering

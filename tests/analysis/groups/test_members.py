import pickle

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cohort.alignment import levels_in
from ceda_core.demos import DEMOS


def ward(n=3000):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"age": rng.integers(30, 90, n), "smoker": rng.choice(["No", "Yes", None], n)}
    )
    risk = 0.05 + 0.4 * (table["age"] >= 65) + 0.3 * (table["smoker"] == "Yes")
    table.loc[:40, "age"] = 999
    return table.assign(ill=(rng.random(n) < risk).astype(int))


@pytest.fixture(scope="module")
def groups():
    return ceda.major_categories(ceda.prepare(ward(), "ill", bins={"age": [65]}), 2)


def conditions(groups, row):
    return {c for group in groups.table["conditions"][row] for c in group}


@pytest.mark.parametrize("key", ["nhanes", "nhefs", "alzheimer"])
def test_the_training_table_gives_each_group_its_own_patients(key):
    table = DEMOS[key].table()
    cohort = ceda.build(table, DEMOS[key].recipe)
    groups = ceda.major_categories(cohort, 2)
    members = groups.members(table).iloc[cohort.rows]
    assert len(groups.table) and members.sum().tolist() == groups.table["n"].tolist()
    for at, group in groups.table.iterrows():
        assert np.array_equal(members[at], cohort.members(group["features"], group["levels"]))


def test_new_rows_are_read_as_the_cohort_was(groups):
    new = pd.DataFrame(
        {"smoker": [" yes", "Pipe", "n/a", "Yes"], "age": ["65", "64.5", "120", "999"]},
        index=list("abca"),
    )
    members = groups.members(new)
    assert members.index.equals(new.index) and members.columns.equals(groups.table.index)
    assert (members.dtypes == np.bool_).all()
    assert [conditions(groups, row) for row in members.to_numpy()[:3]] == [
        {"smoker: Yes", "age: 65 or more"},
        {"age: under 65"},
        {"smoker: Missing", "age: 65 or more"},
    ]
    assert conditions(groups, members.to_numpy()[3]) == {"smoker: Yes"}
    for at in range(len(new)):
        pd.testing.assert_frame_equal(groups.members(new.iloc[[at]]), members.iloc[[at]])
    assert groups.members(new.iloc[:0]).shape == (0, len(groups.table))


def test_a_missing_column_is_named(groups):
    with pytest.raises(ceda.CedaError, match="lacks what the groups need: smoker"):
        groups.members(ward().drop(columns="smoker"))
    with pytest.raises(ceda.CedaError, match="must be a DataFrame"):
        groups.members("ward.csv")


def test_the_result_is_small_and_survives_pickling(groups):
    content = pickle.dumps(groups)
    assert len(content) < 10_000
    pd.testing.assert_frame_equal(pickle.loads(content).members(ward()), groups.members(ward()))


def test_every_kind_of_column_gets_its_levels_again_in_any_few_rows():
    rng, n = np.random.default_rng(1), 400

    def some(*values):
        return rng.choice(np.array(values, object), n)

    table = pd.DataFrame(
        {
            "crp": some("<5", ">200", "haemolysed", *(f"{k},5" for k in range(2, 60))),
            "dose": some("1", "2", "3", "1,250"),
            "estimate": some("(45)", *map(str, range(40, 90))),
            "town": [f"Town {k}" for k in rng.geometric(0.12, n)],
            "gene": some("AA", "Aa", "aa"),
            "grade": some(1, 2, 3, 4, 8),
            "frail": rng.random(n) < 0.5,
            "admitted": some(*(f"{day:02}/03/2020" for day in range(1, 29))),
            "BP": [f"{k}/{k - 45}" for k in rng.integers(110, 170, n)],
            "pain___1": rng.integers(0, 2, n),
            "pain___2": rng.integers(0, 2, n),
            "ill": rng.integers(0, 2, n),
        }
    )
    table.attrs["decimal"] = ","
    columns = {
        "crp": {"cuts": [2, 4, 30]},
        "grade": {"level_labels": {"1": "Low", "2": "Low", "8": "Missing"}, "order": ["4"]},
        "admitted": {"use": True},
        "pain___1": {"label": "Chest"},
    }
    cohort = ceda.build(table, ceda.Recipe(response={"columns": ["ill"]}, columns=columns))
    assert {*table.columns[:8], "BP (systolic)", "pain"} <= set(cohort.names)
    assert "Other" in cohort.feature("town").levels
    rules, table.attrs = {f.name: f.rule for f in cohort.features}, {}
    for rows in (slice(None), *(slice(at, at + 2) for at in range(0, 120, 2))):
        for name, codes in levels_in(table[rows], rules).items():
            assert codes.tolist() == cohort.feature(name).codes[rows].tolist(), name
    blank = levels_in(table[:1].assign(**dict.fromkeys(table.columns[:8])), rules)
    assert cohort.feature("crp").levels[blank["crp"][0]] == "Missing"
    assert blank["gene"] == blank["admitted"] == -1
    unseen = levels_in(table[:1].assign(town="Elsewhere", grade=5), rules)
    assert unseen["town"] == unseen["grade"] == -1

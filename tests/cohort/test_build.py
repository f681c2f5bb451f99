import numpy as np
import pandas as pd
import pytest

from ceda_core import Recipe, build, prepare, read_table, split
from ceda_core.cohort.review import review
from ceda_core.cohort.split import select, subcollections
from ceda_core.demos import DEMOS, known_recipe
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, RowFilter

TABLE = pd.DataFrame(
    {
        "Stroke": [0, 1, 0, 1, 0, 0],
        "Heart attack": ["no", "no", "yes", "yes", "no", None],
        "sex": list("fmfmff"),
        "age": [40, 50, 60, 70, 80, 90],
    }
)


def response(values, **options):
    return prepare(pd.DataFrame({"y": values}), "y", **options).response


@pytest.mark.parametrize(
    ("values", "adverse"),
    [
        ([0, 1], [1]),
        ([False, True], [1]),
        (["Yes", "No"], [0]),
        (["Positive", "Negative"], [0]),
        (["Dead", "Alive"], [0]),
        (["Case", "Control"], [0]),
        (["0:LIVING", "1:DECEASED"], [1]),
        (["Demented", "Nondemented"], [0]),
        (["None", "Mild", "Severe"], [1, 2]),
        ([0, 1, 2], [1, 2]),
    ],
)
def test_the_reference_is_the_evident_no(values, adverse):
    assert np.flatnonzero(response(values).events).tolist() == adverse


@pytest.mark.parametrize(
    "values", [[1, 2], ["A", "B"], ["N", "S"], [-1, 0, 1], ["Non-small cell", "Carcinoid"]]
)
def test_no_reference_is_guessed(values):
    assert response(values).at_risk is None


@pytest.mark.parametrize("reference", [2, "2", 2.0, np.int64(2), [2]])
def test_a_reference_can_be_given(reference):
    assert response([1, 2], reference=reference).at_risk == (True, False)


def test_a_code_of_zero_is_the_reference_unless_its_name_says_otherwise():
    def at_risk(zero):
        choices = {"Stroke": ColumnChoice(level_labels={"0": zero, "1": "Went home"})}
        recipe = Recipe(response=Categories(columns=("Stroke",)), columns=choices)
        return build(TABLE, recipe).response.at_risk

    assert (at_risk("Stayed"), at_risk("Dead")) == ((False, True), None)


def test_risk_of_a_binned_number_is_its_top_bin():
    found = response([20, 26, 31], bins={"y": [25, 30]})
    assert (found.at_risk, found.risk_label) == ((False, False, True), "y being 30 or more")


def test_a_missing_response_is_left_out_and_counted():
    table = pd.DataFrame({"y": ["Yes", None, "No", "Unknown", "NA", "No"]})
    cohort = prepare(table, "y")
    assert (cohort.rows.tolist(), cohort.response.categories) == ([0, 2, 5], ("No", "Yes"))
    flow = review(table, Recipe(response=Categories(columns=("y",)))).flow
    assert (flow.read, flow.analysed) == (6, 3)
    assert [(step.reason, step.rows) for step in flow.exclusions] == [("y is missing", 3)]


def test_fused_columns():
    found = prepare(TABLE, ["Stroke", "Heart attack"]).response
    assert found.categories == ("Neither", "Stroke only", "Heart attack only", "Both")
    assert found.codes.tolist() == [0, 1, 2, 3, 0]
    assert found.at_risk == (False, True, True, True)
    assert found.risk_label == "stroke or heart attack"


def test_fused_columns_wait_for_every_reference():
    assert prepare(TABLE, ["Stroke", "sex"]).response.at_risk is None
    found = prepare(TABLE, ["Stroke", "sex"], reference=[0, "f"]).response
    assert found.categories == ("Stroke: 0, sex: f", "Stroke: 1, sex: m")
    assert found.at_risk == (False, True)


def test_column_names_need_not_be_text():
    table = pd.DataFrame([[0, 5], [1, 6]], index=[7, 7])
    assert prepare(table, 0, [1], bins={1: np.array([6])}).feature("1").cuts == (6,)


def test_the_table_is_left_as_it_was():
    table = TABLE.copy()
    table.attrs["labels"] = {"age": "Age in years"}
    assert prepare(table, "Stroke").feature("age").label == "Age in years"
    assert table.equals(TABLE)
    assert table.attrs == {"labels": {"age": "Age in years"}}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"response": "stroke"}, "Did you mean 'Stroke'"),
        (TABLE, {"features": ["zzz"]}, "no column 'zzz'"),
        (TABLE, {"features": ["Stroke"]}, "part of the response"),
        (TABLE, {"bins": {"agee": [1]}}, "Did you mean 'age'"),
        (TABLE, {"bins": {"sex": [1]}}, "sex holds no numbers"),
        (TABLE, {"bins": {"age": ["old"]}}, "`bins` cannot be 'old'"),
        (TABLE, {"reference": 5}, "no level 5"),
        (TABLE, {"response": []}, "`response` cannot be"),
        (TABLE.assign(Stroke=1), {}, r"same Stroke \(1\)"),
        (TABLE.assign(Stroke=None), {}, "Stroke is missing"),
        (TABLE[:0], {}, "no patients"),
        (TABLE[["Stroke", "age", "age"]], {}, "share a name: age"),
        ("file.csv", {}, "must be a DataFrame"),
    ],
)
def test_mistakes_name_their_cause(table, options, message):
    with pytest.raises(CedaError, match=message):
        prepare(table, **{"response": "Stroke", **options})


def test_filters():
    def rows(*filters):
        recipe = Recipe(response=Categories(columns=("Stroke",)), filters=filters)
        return build(TABLE, Recipe.model_validate_json(recipe.model_dump_json())).rows.tolist()

    assert rows(RowFilter(column="age", low=50, high=70)) == [1, 2, 3]
    assert rows(RowFilter(column="Heart attack", values=("no", "Missing"))) == [0, 1, 4, 5]
    with pytest.raises(CedaError, match="age is at least 100"):
        rows(RowFilter(column="age", low=100))


def test_a_date_filter_includes_its_last_day():
    table = pd.DataFrame({"seen": ["2020-01-01 09:00", "2020-01-02 23:00", "2020-01-03 00:00"]})
    recipe = Recipe(filters=(RowFilter(column="seen", high="2020-01-02"),))
    assert review(table, recipe).flow.analysed == 2


def test_a_review_survives_a_faulty_recipe():
    found = review(TABLE, Recipe(response=Categories(columns=("gone",))))
    assert "no column 'gone'" in found.problem
    assert len(found.columns) == 4


def test_a_review_offers_responses_and_references():
    choices = {"sex": ColumnChoice(level_labels={"f": "Female"})}
    wanted = Categories(columns=("sex",), reference=("f",))
    found = review(TABLE.assign(id=range(6)), Recipe(response=wanted, columns=choices))
    assert [c.reference for c in found.columns if c.can_respond] == ["0", "no", "Female", None]
    assert found.column("Heart attack").reference_levels == ("no", "yes")


def test_split_keeps_the_bins_and_drops_the_perspective():
    cohort = prepare(TABLE, "Stroke", bins={"age": [60]})
    parts = split(cohort, ["sex", "Heart attack"])
    assert list(parts) == [("f", "no"), ("f", "yes"), ("f", "Missing"), ("m", "no"), ("m", "yes")]
    part = parts["f", "no"]
    assert (part.rows.tolist(), part.names) == ([0, 4], ("age",))
    assert part.feature("age").levels == ("under 60", "60 or more")
    assert part.title == "sex: f; Heart attack: no"
    assert select(cohort, ["sex", "Heart attack"], ["f", "no"]).fingerprint == part.fingerprint
    assert select(cohort, ["sex", "Heart attack"], ["m", "Missing"]).n == 0


def test_subcollections_are_listed_with_patients_and_events():
    listed = subcollections(prepare(TABLE, "Stroke"), ["sex", "Heart attack"])
    assert [(s.n, s.events) for s in listed] == [(2, 0), (1, 0), (1, 0), (1, 1), (1, 1), (0, 0)]
    assert {s.events for s in subcollections(prepare(TABLE, "sex"), ["age"])} == {None}


def test_absurdly_many_subcollections_are_refused():
    table = pd.DataFrame(np.random.default_rng(0).integers(10, 20, (300, 5)))
    with pytest.raises(CedaError, match="10,000 sub-collections"):
        split(prepare(table, 0), ["1", "2", "3", "4"])


def test_the_published_brfss_subcollection(data_dir):
    table = read_table(data_dir / "brfss2015.csv.gz")
    cohort = build(table, known_recipe(table).recipe)
    assert cohort.study.untestable is None
    part = split(cohort, ["GenHlth", "Age"])["Poor", "18 to 49"]
    counts = pd.crosstab(part.feature("HighBP").codes, part.response.codes)
    assert counts.to_numpy().tolist() == [[729, 43, 56, 15], [643, 63, 175, 52]]


@pytest.mark.parametrize("demo", DEMOS.values(), ids=DEMOS)
def test_demos_open_without_a_question(demo):
    assert review(demo.table(), demo.recipe).questions == ()

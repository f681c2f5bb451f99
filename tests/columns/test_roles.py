import numpy as np
import pandas as pd
import pytest

from ceda_core import Recipe, TimeToEvent, build, prepare, read_table
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories, ColumnChoice

N = 400
rng = np.random.default_rng(0)
DIED = rng.random(N) < 0.3
TIME = rng.integers(1, 2000, N)
COIN = rng.integers(0, 2, N)
NORMAL = rng.normal(size=N)


def column(name, values, response=None):
    table = pd.DataFrame({"died": DIED.astype(int), "t0": TIME, name: values})
    return review(table, Recipe(response=response or Categories(columns=("died",)))).column(name)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("patient_id", rng.permutation(10**6)[:N], "identifier"),
        ("Unnamed: 0", range(N), "identifier"),
        ("case", range(1, N + 1), "identifier"),
        ("barcode", [f"X{at}" for at in range(N)], "identifier"),
        ("last_name", rng.choice(list("abcdefg"), N), "identifier"),
        ("notes", [f"Seen on day {at // 2}" for at in range(N)], "text"),
        ("seen", pd.date_range("2020-01-01", periods=N), "date"),
        ("country", ["UK"] * N, "constant"),
        ("spare", [None] * N, "constant"),
        ("WTMEC2YR", NORMAL**2, "design"),
        ("sampling_weight", NORMAL**2, "design"),
        ("alive", ~DIED, "outcome"),
        ("y2", np.where(DIED, "D", "A"), "outcome"),
        ("y3", np.where(COIN, DIED, np.nan), "outcome"),
        ("cause", np.where(DIED, np.where(COIN, "Heart", "Cancer"), None), "outcome"),
        ("autopsy", np.where(DIED & (COIN == 1), NORMAL, np.nan), "outcome"),
        ("cause2", np.where(DIED, np.where(COIN, "Heart", "Cancer"), "Living"), "outcome"),
        ("discharge", DIED * 2 + COIN, "outcome"),
        ("never_survived", DIED & (COIN == 1), "outcome"),
        ("time", TIME, "outcome"),
        ("FollowUpYears", TIME // 365, "outcome"),
        ("os_months", TIME / 30, "outcome"),
        ("days_to_death", TIME, "outcome"),
        ("length_of_stay", TIME // 50, "outcome"),
    ],
)
def test_not_a_feature_by_default(name, values, role):
    found = column(name, values)
    assert (found.role, found.used) == (role, False)
    assert found.reason


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("strong", DIED ^ (rng.random(N) < 0.02)),
        ("marker", NORMAL + 3 * DIED),
        ("often_missing", np.where(rng.random(N) < np.where(DIED, 0.1, 0.7), np.nan, NORMAL)),
        ("ticked", np.where(COIN, "x", None)),
        ("weight", NORMAL + 70),
        ("wt.loss", NORMAL),
        ("protime", NORMAL + 11),
        ("sleep_time", NORMAL + 7),
        ("year", 1990 + TIME // 100),
        ("years_smoked", TIME // 50),
        ("smoking_status", COIN),
        ("patient", np.where(COIN, "yes", "no")),
        ("hospital_id", TIME % 7),
        ("platelets", rng.permutation(10**6)[:N]),
        ("lipid", NORMAL),
    ],
)
def test_real_predictors_stay(name, values):
    assert column(name, values).used


def test_a_number_that_separates_exactly_waits_for_an_answer():
    table = pd.DataFrame({"hba1c": NORMAL + 6, "diabetes": NORMAL > 0.5})
    found = review(table, Recipe(response=Categories(columns=("diabetes",))))
    assert not found.column("hba1c").used
    assert [question.key for question in found.setup if question.blocks] == ["timing"]


def test_recodings_of_a_fused_response():
    table = pd.DataFrame({"a": DIED, "b": COIN, "any": DIED | (COIN == 1), "not_b": 1 - COIN})
    assert prepare(table.assign(x=NORMAL), ["a", "b"]).names == ("x",)


def test_the_follow_up_time_in_another_unit():
    response = TimeToEvent(time="t0", status="died")
    assert column("yrs", (TIME / 365.25).round(1), response).role == "outcome"


def test_the_user_has_the_last_word():
    table = pd.DataFrame({"died": DIED, "time": TIME, "x": NORMAL})
    assert prepare(table, "died", ["time"]).names == ("time",)
    choices = {"time": ColumnChoice(use=True), "x": ColumnChoice(use=False)}
    recipe = Recipe(response=Categories(columns=("died",)), columns=choices)
    assert build(table, recipe).names == ("time",)


def test_checkboxes_are_one_question():
    boxes = {"race___1": [1, 0, 1, 0, None], "race___2": [0, 1, 1, 0, None]}
    found = review(pd.DataFrame(boxes), Recipe())
    assert [(c.name, c.used, c.question) for c in found.columns] == [
        ("race", True, None),
        ("race___1", False, "race"),
        ("race___2", False, "race"),
    ]
    levels = ("None ticked", "option 1", "option 2", "option 1 + option 2", "Missing")
    assert found.column("race").levels == levels


def test_checkboxes_in_many_combinations_are_each_a_feature():
    boxes = {f"drug___{at}": rng.integers(0, 2, N) for at in range(5)}
    used = [c.label for c in review(pd.DataFrame(boxes), Recipe()).columns if c.used]
    assert used == [f"drug: option {at}" for at in range(5)]


@pytest.mark.parametrize(
    ("file", "response", "left_out"),
    [
        ("brfss2015.csv.gz", ["Stroke", "HeartDiseaseorAttack"], ""),
        ("heart_failure.csv", "DEATH_EVENT", "time"),
        ("lung.csv", TimeToEvent(time="time", status="status", event=2), ""),
        ("pbc.csv", TimeToEvent(time="time", status="status", event=2, competing=1), "id"),
        ("rotterdam.csv", TimeToEvent(time="dtime", status="death"), "pid rtime recur"),
        ("rotterdam.csv", TimeToEvent(time="rtime", status="recur"), "pid dtime death"),
        ("rotterdam.csv", "death", "pid rtime recur dtime"),
        ("flchain.csv", TimeToEvent(time="futime", status="death"), "chapter"),
        ("flchain.csv", "death", "futime chapter"),
        ("paquid_long.csv", "dem", "ID agedem"),
        ("alzheimer_csf.csv", "Class", ""),
    ],
)
def test_real_cohorts_keep_every_predictor_and_no_leak(data_dir, file, response, left_out):
    table = read_table(data_dir / file)
    rows = "all" if file == "paquid_long.csv" else None
    cohort = prepare(table, response, follow_up=isinstance(response, TimeToEvent), rows=rows)
    assert set(table) - {*cohort.names, *cohort.response.columns} == set(left_out.split())
    assert cohort.n == len(table)
    for feature in cohort.features:
        assert ("Missing" in feature.levels) == table[feature.name].isna().any()


def test_a_redcap_export(data_dir):
    found = review(read_table(data_dir / "formats" / "redcap_simple_data.csv"), Recipe())
    used = [column.name for column in found.columns if column.used]
    assert used == ["age", "sex", "height", "weight", "bmi", "race", "ethnicity"]


@pytest.mark.parametrize(
    ("header", "used"),
    [
        ("record_id,smoker,intake_complete,redcap_event_name", ["smoker"]),
        ("RECORD_ID,SMOKER,INTAKE_COMPLETE,REDCAP_EVENT_NAME", ["SMOKER"]),
        ("Record ID,Smoker,Complete?,Complete?", ["Smoker"]),
        ("Record ID,Smoker,Chemo complete,Complete?", ["Smoker", "Chemo complete"]),
        ("id,smoker,CHEMO_COMPLETE,Complete?", ["smoker", "CHEMO_COMPLETE", "Complete?"]),
    ],
)
def test_redcap_bookkeeping_is_left_out_however_the_names_are_written(tmp_path, header, used):
    rows = (f"{at + 1},{at % 2},{at % 3},{at // 20}" for at in range(40))
    path = tmp_path / "export.csv"
    path.write_text("\n".join([header, *rows]))
    assert [c.name for c in review(read_table(path), Recipe()).columns if c.used] == used


def test_an_nhanes_file(data_dir):
    found = review(read_table(data_dir / "formats" / "nhanes_DEMO_G.xpt"), Recipe())
    left_out = [column.name for column in found.columns if not column.used]
    assert left_out == ["SEQN", "SDDSRVYR", "WTINT2YR", "WTMEC2YR", "SDMVPSU", "SDMVSTRA"]
    assert found.column("DMDMARTL").missing_codes == ("77", "99")
    assert found.column("RIDAGEYR").missing == 0

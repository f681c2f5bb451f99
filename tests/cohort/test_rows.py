"""What is a row? Repeated patients, copies, counts and events, under any column names."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cli import main
from ceda_core.cohort.review import review
from ceda_core.cohort.setup.rows import with_rows
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, Recipe, TimeToEvent


def people(n=80, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": rng.integers(30, 90, n),
            "sex": rng.choice(["F", "M"], n),
            "smoker": rng.choice(["No", "Yes"], n),
            "died": rng.permutation(np.arange(n) < n // 4).astype(int),
        }
    )


def measured(n=200, seed=0):
    rng = np.random.default_rng(seed + 1000)
    return people(n, seed).assign(
        sbp=rng.normal(130, 20, n).round(), bmi=rng.normal(27, 4, n).round(1)
    )


def question(table, response="died", **more):
    recipe = Recipe(response=Categories(columns=[response]), **more)
    return next((q for q in review(table, recipe).setup if q.key == "rows"), None)


def size(cohort):
    return cohort.n, int(cohort.response.events.sum())


IDS = {
    "cases.submitter_id": lambda n, rng: [f"ZZ-{at:03}" for at in range(n)],
    "Fallnummer": lambda n, rng: rng.choice(900_000, n, replace=False) + 100_000,
    "患者": lambda n, rng: [f"{at:x}k" for at in rng.choice(10**6, n, replace=False)],
    "v1": lambda n, rng: np.arange(1, n + 1),
}


@pytest.mark.parametrize("name", IDS)
def test_identical_rows_of_a_patient_become_one_and_that_is_said(name):
    table = people(40)
    table.insert(0, name, IDS[name](40, np.random.default_rng(1)))
    cohort = ceda.prepare(table.loc[table.index.repeat(6)], "died")
    assert size(cohort) == (40, 10)
    assert cohort.names == ("age", "sex", "smoker")
    assert f"240 rows, 40 patients: {name} repeats" in cohort.notes[0]
    assert cohort.study.untestable is None


def visits(name, seed, n=60):
    rng = np.random.default_rng(seed + 500)
    table = people(n, seed)
    table.insert(int(rng.integers(4)), name, IDS[name](n, rng))
    table = table.loc[table.index.repeat(rng.integers(1, 6, n))].sample(frac=1, random_state=seed)
    return table.assign(pulse=rng.integers(50, 110, len(table))).reset_index(drop=True)


@pytest.mark.parametrize("name", IDS)
def test_a_repeating_id_is_found_from_the_values(name):
    for seed in range(15):
        found = review(visits(name, seed), Recipe())
        assert (found.patient_id, found.people) == (name, 60)


def test_a_changing_feature_is_asked_about_unless_it_is_not_used():
    table = visits("v1", 0)
    with pytest.raises(CedaError, match=r"60 patients: v1 repeats.*pulse.*`rows` \(--rows\)"):
        ceda.prepare(table, "died")
    assert ceda.prepare(table, "died", features=["age", "sex"]).n == 60
    for way, keep in (("first", "first"), ("last", "last")):
        rows = table.drop_duplicates("v1", keep=keep).index
        assert ceda.prepare(table, "died", rows=way).rows.tolist() == rows.tolist()
    assert ceda.prepare(table, "died", rows="all").study.untestable
    separate = ceda.prepare(table, "died", rows="separate")
    assert (separate.n, separate.study.untestable) == (len(table), None)
    with pytest.raises(CedaError, match="`rows` must be one of"):
        ceda.prepare(table, "died", rows="mean")
    with pytest.raises(CedaError, match="`patient_id`"):
        ceda.prepare(people(), "died", rows="first")


def test_every_answer_settles_the_question_and_is_shown_as_chosen():
    table, recipe = visits("Fallnummer", 0), Recipe(response=Categories(columns=["died"]))
    for at, answer in enumerate(question(table).answers):
        after = review(table, answer.applied(recipe))
        asked = next(q for q in after.setup if q.key == "rows")
        assert (asked.chosen, asked.blocks) == (at, False)
        assert f"{after.flow.analysed} " in answer.counts


def test_a_row_number_called_id_does_not_hide_the_patient():
    table = visits("患者", 3)
    assert review(table.assign(id=np.arange(len(table))), Recipe()).patient_id == "患者"


def test_a_few_readmitted_patients_are_found():
    table = measured(400).assign(akte=[f"A{at * 37}" for at in range(400)])
    again = table.head(12).assign(sbp=lambda t: t["sbp"] + 5, bmi=lambda t: t["bmi"] + 1)
    assert "412 rows, 400 patients" in question(pd.concat([table, again])).reason


@pytest.mark.parametrize("n", [60, 300, 3000])
def test_hospitals_bands_and_codes_are_no_patients(n):
    for seed in range(10):
        rng, table = np.random.default_rng(seed + 500), measured(n, seed)
        site, code = rng.integers(25, size=n), rng.integers(40, size=n)
        table = table.assign(
            hospital_id=site,
            country=rng.integers(6, size=25)[site],
            teaching=rng.integers(2, size=25)[site],
            decade=table["age"] // 10,
            elderly=table["age"] >= 65,
            diagnosis=[f"C{at}" for at in code],
            described=[f"Tumour {at}" for at in code],
            chapter=code % 7,
        )
        assert question(table.sort_values(["hospital_id", "sex"])) is None


def test_a_wide_table_of_counts_has_no_patient_id():
    genes = pd.DataFrame(np.random.default_rng(0).poisson(300, (200, 1999)))
    assert question(genes.assign(died=np.arange(200) % 2)) is None


@pytest.mark.parametrize("order", ["appended", "sorted", "numbered"])
def test_a_table_pasted_twice_gives_the_result_of_one(order):
    once = measured()
    twice = pd.concat([once, once], ignore_index=True)
    twice = twice.sort_values(list(once)) if order == "sorted" else twice
    cohort = ceda.prepare(twice.reset_index() if order == "numbered" else twice, "died")
    assert size(cohort) == (200, 50)
    assert cohort.feature("bmi").levels == ceda.prepare(once, "died").feature("bmi").levels
    assert "200 of the 400 rows repeat" in cohort.notes[0]
    assert ceda.prepare(twice, "died", rows="separate").n == 400


def test_patients_who_are_alike_stay_when_their_copies_go():
    once = people(300).assign(age=lambda t: t["age"] // 20)
    assert question(once) is None
    assert question(once.sort_values(list(once))) is None
    assert size(ceda.prepare(pd.concat([once, once]), "died", rows="distinct")) == (300, 75)


@pytest.mark.parametrize("scattered", [False, True])
def test_a_part_that_was_pasted_again_is_asked_about(scattered):
    once = measured(300).assign(ldl=np.random.default_rng(5).normal(3, 1, 300).round(2))
    table = pd.concat([once, once.iloc[100:160]])
    table = table.sample(frac=1, random_state=0) if scattered else table
    with pytest.raises(CedaError, match=r'60 of the 360 rows.*rows="distinct"'):
        ceda.prepare(table, "died")
    assert size(ceda.prepare(table, "died", rows="distinct")) == (300, 75)


def counted_table(name):
    full = people(2000).assign(age=lambda t: t["age"] // 20 * 20)
    table = full.value_counts(sort=False).reset_index(name=name)
    return table, table.loc[table.index.repeat(table[name])].drop(columns=name)


@pytest.mark.parametrize("name", ["Freq", "n", "Häufigkeit"])
def test_counted_rows_give_the_result_of_the_full_table(name):
    table, full = counted_table(name)
    table = table.assign(percent=table[name] / 20).reset_index()
    cohort, expected = ceda.prepare(table, "died"), ceda.prepare(full, "died", rows="separate")
    assert size(cohort) == (2000, 500)
    assert cohort.fingerprint == expected.fingerprint
    assert "2,000 patients in 32 rows" in cohort.notes[0]


@pytest.mark.parametrize(
    ("each", "columns", "message"),
    [(10**6, 3, "from 1 to 5,000,000\\."), (10**5, 498, "500,000 with 500 columns. Keep fewer")],
)
def test_counts_that_would_not_fit_written_out_are_refused(each, columns, message):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (40, columns))).add_prefix("x")
    table = table.assign(died=["Yes", "No"] * 20, n=each)
    with pytest.raises(CedaError, match=f"n counts {40 * each:,} patients.*{message}"):
        ceda.prepare(table, "died", design=ceda.Design(frequency="n"))


def test_a_count_under_any_name_is_asked_about():
    table, _ = counted_table("liczba")
    with pytest.raises(CedaError, match=r"count='liczba' \(--count\)"):
        ceda.prepare(table, "died")
    assert ceda.prepare(table, "died", count="liczba").n == 2000
    assert ceda.prepare(table, "died", count=False).n == 32
    with pytest.raises(CedaError, match="cannot count patients"):
        ceda.prepare(table, "died", count="sex")
    with pytest.raises(CedaError, match="CEDA takes from 1 to"):
        ceda.prepare(table.assign(liczba=10**6), "died", count="liczba")


def test_a_two_by_two_table_is_counted():
    table = pd.DataFrame({"drug": list("AABB"), "died": [0, 1, 0, 1], "count": [90, 10, 99, 0]})
    assert size(ceda.prepare(table, "died")) == (199, 10)


def test_a_frequency_among_patients_values_is_a_feature():
    table = measured().assign(frequency=np.random.default_rng(0).integers(1, 5, 200))
    assert question(table) is None


def events(id_name="record_id", event="redcap_event_name", names=("enrolment", "month_12")):
    table = people(40).rename(columns={"died": "relapse"}).assign(**{id_name: np.arange(1, 41)})
    first = table.drop(columns="relapse").assign(**{event: names[0]})
    later = table[[id_name, "relapse"]].assign(**{event: names[1]})
    return pd.concat([first, later]).sort_values(id_name, kind="stable").reset_index(drop=True)


@pytest.mark.parametrize("names", [(), ("Teilnehmer", "Zeitpunkt", ("Aufnahme", "Ende"))])
def test_baseline_and_outcome_on_different_rows_are_joined(names):
    cohort = ceda.prepare(events(*names), "relapse")
    assert size(cohort) == (40, 10)
    assert cohort.names == ("age", "sex", "smoker")
    assert cohort.feature("age").values.tolist() == people(40)["age"].tolist()


def test_later_events_give_the_outcome_and_no_features():
    table = events(names=("enrolment_arm_1", "month_6_arm_1"))
    later = table["relapse"].notna()
    table = table.assign(crp=np.where(later, np.arange(80), np.nan), weight=np.arange(80.0) % 7)
    table.loc[0, "weight"] = np.nan
    last = table[later].assign(redcap_event_name="month_12_arm_1", relapse=0, months=12)
    table = pd.concat([table, last]).sort_values("record_id", kind="stable")
    table.loc[table["record_id"] > 20, "redcap_event_name"] = (
        table["redcap_event_name"].str.replace("arm_1", "arm_2")[table["record_id"] > 20].to_numpy()
    )
    asked = question(table, "relapse")
    assert asked.blocks
    assert asked.answers[asked.likely].counts == "10 events among 40 patients"
    cohort = ceda.prepare(table, "relapse", rows="ever", follow_up=False)
    assert size(cohort) == (40, 10)
    assert cohort.names == ("age", "sex", "smoker", "weight")
    assert np.isnan(cohort.feature("weight").values).tolist() == [True] + [False] * 39


def test_a_time_to_an_event_is_joined_too():
    table = events()
    table["months"] = np.where(table["relapse"].notna(), np.arange(80) + 1, np.nan)
    cohort = ceda.prepare(table, TimeToEvent(time="months", status="relapse"))
    assert (cohort.n, cohort.response.ends[1], cohort.names) == (40, 10, ("age", "sex", "smoker"))


def test_numeric_ids_and_weights_are_no_features_but_large_measurements_are():
    for seed in range(10):
        rng = np.random.default_rng(seed + 500)
        table = people(80, seed).assign(
            Chart_No=rng.choice(9000, 80, replace=False),
            x7=rng.integers(10**7, 3 * 10**7, 80),
            WTFA_A=rng.uniform(500, 9000, 80).round(1),
            PERWT19F=rng.lognormal(9, 0.7, 80),
            platelets=rng.normal(260, 60, 80).round() * 1000,
            cost=rng.lognormal(12, 0.6, 80).round(),
            birth_wt=rng.normal(3300, 600, 80).round(),
        )
        kept = ("age", "sex", "smoker", "platelets", "cost", "birth_wt")
        assert ceda.prepare(table, "died").names == kept


@pytest.mark.parametrize(
    ("file", "response", "expected", "features"),
    [
        ("repeated_patient_gdc.tsv", "vital_status", (40, 20), ("age", "sex", "smoker")),
        ("numeric_ids.csv", "died", (80, 20), ("age",)),
        ("redcap_events.csv", "relapse", (40, 10), ("age", "sex")),
    ],
)
def test_small_exports(file, response, expected, features):
    cohort = ceda.prepare(ceda.read_table(Path(__file__).parents[1] / "cases" / file), response)
    assert (size(cohort), cohort.names) == (expected, features)


def test_the_commands_ask_and_take_the_answer(tmp_path, capsys):
    visits("v1", 0).to_csv(tmp_path / "visits.csv", index=False)
    command = ["rank", str(tmp_path / "visits.csv"), "--response", "died", "--max-order", "1"]
    assert main(command) != 0
    assert "--rows" in capsys.readouterr().err
    assert main([*command, "--rows", "first"]) == 0
    assert "60 patients" in "".join(capsys.readouterr())


def test_a_registry_export_has_its_patients_and_no_id_among_the_features(data_dir):
    table, response = (
        ceda.read_table(data_dir / "exports/gdc_clinical.tsv.gz"),
        "demographic.vital_status",
    )
    assert "2,977 rows, 377 patients" in question(table, response).reason
    for way, n in (("joined", 377), ("first", 377), ("all", 2977)):
        recipe = Recipe(response=Categories(columns=[response]))
        found = review(table, with_rows(table, recipe, rows=way))
        assert found.flow.analysed == n
        used = [column.name for column in found.columns if column.used]
        assert "demographic.gender" in used
        assert not [name for name in used if name.endswith(("_id", "tumor_of_origin"))]


@pytest.mark.parametrize(
    ("file", "response"),
    [
        ("brfss2015.csv.gz", "Stroke"),
        ("ist.csv.gz", "FDEAD"),
        ("azpro.csv", "los"),
        ("flchain.csv", "death"),
        ("nhanes_adults.csv.gz", "Diabetes"),
        ("lung.csv", "status"),
    ],
)
def test_real_cohorts_raise_no_question_about_rows(data_dir, file, response):
    assert question(ceda.read_table(data_dir / file), response) is None

"""Columns recorded after the start are found from their values, and strong predictors stay."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ceda_core import CedaError, Recipe, TimeToEvent, build, prepare, rank, read_table
from ceda_core.cli import main
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories, ColumnChoice, Timing

CASES = Path(__file__).parent / "leaks"
SURVIVAL = TimeToEvent(time="Overall Survival (Months)", status="Overall Survival Status")
TIMED = TimeToEvent(time="t", status="y")


def asked(table, response="y", **choices):
    response = Categories(columns=[response]) if isinstance(response, str) else response
    found = review(table, Recipe(response=response, **choices)).setup
    return next(question for question in found if question.key == "timing")


def weights(table, response="y"):
    return {c.name: c.sign.weight for c in asked(table, response).columns if c.sign}


def baseline(n=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "a": rng.normal(60, 10, n).round(),
            "b": rng.integers(0, 2, n),
            "c": rng.normal(130, 20, n).round(),
        }
    )
    odds = (table["a"] - 60) / 12 + table["b"] + (table["c"] - 130) / 40 - 1.3
    return table.assign(y=(rng.random(n) < expit(odds)).astype(int)), odds, rng


def followed(n=300, seed=0):
    """Deaths `y` at days `t`, and relapses `r` at days `s`, which no name gives away."""
    rng = np.random.default_rng(seed)
    relapse, end = rng.exponential(1500, n), rng.uniform(300, 2500, n)
    death = np.minimum(relapse + rng.exponential(600, n), rng.exponential(6000, n))
    time = np.ceil(np.minimum(death, end))
    columns = {
        "a": rng.normal(60, 10, n).round(),
        "b": rng.integers(0, 2, n),
        "s": np.minimum(np.ceil(relapse), time),
        "r": (relapse < time).astype(int),
        "c": rng.integers(0, 2, n),
        "t": time,
        "y": (death < end).astype(int),
    }
    return pd.DataFrame(columns)


def forms(n=600):
    """A trial's database: baseline, a discharge form that some never got, then the outcomes."""
    table, _, rng = baseline(n)
    died, lost = table.pop("y") == 1, rng.random(n) < 0.04
    for name in ("d", "e", "f"):
        table[name] = np.where(lost, None, rng.choice(["Y", "N"], n))
    cause = rng.integers(0, 4, n)
    table["g"] = np.where(lost, None, np.where(died & (cause < 2), "Y", "N"))
    table["y"] = died.astype(int)
    table["h"] = np.where(died, None, rng.choice(["home", "care"], n))
    for at in range(4):
        table[f"k{at}"] = (died & (cause == at)).astype(int)
    return table.assign(m=rng.integers(0, 2, n))


def test_another_endpoint_is_left_out_with_its_status_and_the_script_is_told():
    cohort = prepare(read_table(CASES / "leak_relapse_free_months.tsv"), SURVIVAL)
    assert cohort.names == ("Age",)
    assert "Relapse Free Status (Months), Relapse Free Status" in " ".join(cohort.notes)


@pytest.mark.parametrize(("days", "decimals"), [(1, 0), (7, 0), (30.44, 1), (365.25, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_another_endpoint_is_found_under_any_name_and_unit(days, decimals, seed):
    table = followed(seed=seed)
    table["s"] = (table["s"] / days).round(decimals)
    assert prepare(table, TIMED).names == ("a", "b", "c")


def test_the_longer_endpoint_is_found_from_the_shorter():
    table = followed()
    table["r"] |= table["y"]
    assert prepare(table, TimeToEvent(time="s", status="r")).names == ("a", "b", "c")


def test_a_time_that_only_those_who_relapsed_have_is_a_suspect():
    table = followed()
    table["s"] = table["s"].where(table.pop("r") == 1)
    assert weights(table, TIMED) == {"s": "suspect"}


def test_a_value_that_repeats_another_endpoint_is_left_out():
    table = followed()
    table["site"] = np.where(table["r"] & table["c"], "liver", "none")
    assert "site" not in prepare(table, TIMED).names


def test_labels_count_as_names_do():
    assert prepare(read_table(CASES / "leak_by_label.sav"), "CHD").names == ("age",)


def test_the_same_columns_are_suspects_without_a_word_of_english():
    table = read_table(CASES / "leak_by_label.sav")
    table.attrs = {}
    table["V10"] = np.where(table["V10"] == "DEAD", "kuollut", "elossa")
    assert weights(table, "CHD") == {"V10": "suspect", "DOW": "suspect"}


def test_a_severity_of_the_outcome_is_asked_about_and_cannot_lead_meanwhile():
    table = read_table(CASES / "leak_severity_of_outcome.csv")
    with pytest.raises(CedaError, match=r"All 20 with “yes” have the outcome.*later=.*--known"):
        prepare(table, "pancreatitis")
    assert build(table, Recipe(response=Categories(columns=["pancreatitis"]))).names == ("age",)
    assert prepare(table, "pancreatitis", later="severe_pancreatitis").names == ("age",)
    both = ("age", "severe_pancreatitis")
    assert prepare(table, "pancreatitis", known=["severe_pancreatitis"]).names == both
    assert prepare(table, "pancreatitis", both).names == both
    assert prepare(table, "pancreatitis", adjust="severe_pancreatitis").names == both


def test_a_name_that_repeats_the_outcome_s_makes_a_few_patients_enough():
    table = pd.DataFrame({"Sepsis": np.arange(80) < 40, "x": np.arange(80) < 8})
    assert weights(table, "Sepsis") == {}
    table = table.rename(columns={"x": "Sepsisschweregrad"})
    assert weights(table, "Sepsis") == {"Sepsisschweregrad": "suspect"}


@pytest.mark.parametrize(
    "kind", ["grades", "score", "filled", "sent home", "threshold", "percent", "share", "cox"]
)
def test_kinds_of_suspect_under_a_name_that_says_nothing(kind):
    table, odds, rng = baseline(800)
    ill, some = table["y"] == 1, rng.random(800) < 0.4
    table["x"] = {
        "grades": np.where(ill & some, rng.choice(["leicht", "mittel", "schwer"], 800), "keine"),
        "score": np.where(ill & some, rng.integers(1, 40, 800), 0),
        "filled": np.where(ill & (rng.random(800) < 0.15), rng.normal(size=800), np.nan),
        "sent home": np.where(~ill & (rng.random(800) < 0.7), "domicile", "autre"),
        "threshold": rng.random(800) + ill,
        "percent": (100 * expit(odds)).round(),
        "share": expit(odds).round(3),
        "cox": 1 - 0.7 ** np.exp(odds),
    }[kind]
    assert weights(table) == {"x": "suspect"}
    assert asked(table).blocks


def test_a_cause_of_death_is_a_suspect_beside_a_time_to_event_and_a_grave_disease_is_not():
    table = followed(600).drop(columns=["s", "r"])
    table["cause"] = table["y"] & table["c"]
    table["grave"] = (np.arange(600) < 25).astype(int)
    table.loc[:24, "y"], table.loc[:24, "t"] = 1, np.arange(25) * 25 + 20
    assert weights(table, TIMED) == {"cause": "suspect"}


def test_what_is_computed_from_the_baseline_alone_stays():
    table, _, rng = baseline()
    height, weight = rng.normal(1.7, 0.1, 400), rng.normal(75, 10, 400) + 8 * table["y"]
    table = table.assign(h=height, w=weight, bmi=weight / height**2, share=weight / table["c"] / 2)
    assert weights(table.assign(total=table["a"] / 2 + 5 * table["b"])) == {}


@pytest.mark.slow
@pytest.mark.parametrize("n", [80, 300, 3000])
def test_strong_honest_predictors_are_seldom_asked_about(n):
    rng, runs, questions = np.random.default_rng(n), 100, 0
    for run in range(runs):
        y = rng.random(n) < (0.1, 0.3, 0.5)[run % 3]
        marker = rng.normal(size=(3, n)) + 2 * y  # Each has an AUC of 0.92.
        columns = {
            "marker": marker[0],
            "stage": np.digitize(marker[1], [0, 1, 2]),
            "scale": np.clip((2 * marker[2] + 3).round(), 1, 10),
            "sign": rng.random(n) < np.where(y, 0.6, 0.13),  # An odds ratio of 10.
            "fraction": expit(rng.normal(size=n) - y),
            "measured": np.where(rng.random(n) < np.where(y, 0.8, 0.5), marker[0] ** 2, np.nan),
        }
        questions += asked(pd.DataFrame(columns).assign(y=y)).open
    assert questions <= 0.08 * runs


def test_noise_in_a_wide_table_raises_no_question():
    rng = np.random.default_rng(0)
    genes = np.hstack([rng.binomial(2, 0.15, (200, 1000)), rng.random((200, 999))])
    table = pd.DataFrame(genes).add_prefix("g").assign(y=rng.random(200) < 0.4)
    assert weights(table) == {}


def test_the_boundary_is_put_before_the_form_that_the_first_suspect_is_on():
    table = forms()
    with pytest.raises(CedaError, match="last_known='c'"):
        prepare(table, "y")
    assert prepare(table, "y", last_known="c").names == ("a", "b", "c")
    assert prepare(table, "y", last_known="c", later="b", known="m").names == ("a", "c", "m")


def test_the_boundary_follows_a_shared_prefix():
    table = forms().fillna(dict.fromkeys("defg", "N"))
    table = table.rename(columns={name: f"nach_{name}" for name in "defg"})
    assert asked(table).last_known == "c"


def test_an_order_that_says_nothing_gets_no_boundary():
    table = forms()
    assert asked(table.assign(age=table.pop("a"))).last_known is None


def test_the_panel_s_answer_settles_the_question_and_overrules_the_data_page():
    table = forms()
    recipe = Recipe(response=Categories(columns=["y"]), columns={"d": ColumnChoice(use=True)})
    question = asked(table, columns=recipe.columns)
    recipe = question.answered(recipe, "c", question.after("c") - {"g"} | {"b"})
    assert recipe.timing == Timing(last_known="c", later=["b"], known=["g"])
    assert build(table, recipe).names == ("a", "c", "g")
    again = asked(table, timing=recipe.timing)
    assert not again.open
    assert again.answered(recipe, "c", [c.name for c in again.columns if c.later]) is recipe


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"last_known": "cc"}, "no column 'cc'"),
        ({"later": ["nothing"]}, "no column 'nothing'"),
        ({"later": "b", "known": "b"}, "cannot be both"),
    ],
)
def test_an_answer_that_cannot_be_followed_is_refused(answer, message):
    with pytest.raises(CedaError, match=message):
        prepare(forms(), "y", **answer)


def test_the_commands_ask_and_take_the_answer(tmp_path, capsys):
    forms().to_csv(tmp_path / "trial.csv", index=False)
    command = ["rank", str(tmp_path / "trial.csv"), "--response", "y", "--max-order", "1"]
    assert main(command) != 0
    assert "--last-known" in capsys.readouterr().err
    assert main([*command, "--last-known", "c", "--later", "a,b", "--known", "m"]) == 0
    rows = capsys.readouterr().out.splitlines()[1:]
    assert {row.split(",")[0] for row in rows} == {"c", "m"}


@pytest.mark.parametrize(
    ("file", "response", "left_out"),
    [
        (
            "exports/cbioportal_patient.txt",
            TimeToEvent(time="OS_MONTHS", status="OS_STATUS"),
            "PATIENT_DEATH_REASON|CAUSE_OF_DEATH_SOURCE|DFS_STATUS|DFS_MONTHS",
        ),
        (
            "exports/metabric.tsv.gz",
            SURVIVAL,
            "Relapse Free Status (Months)|Relapse Free Status|Patient's Vital Status",
        ),
        ("exports/electric.sav", "CHD", "FIRSTCHD|DAYOFWK|VITAL10"),
        ("rotterdam.csv", TimeToEvent(time="dtime", status="death"), "rtime|recur"),
        ("flchain.csv", TimeToEvent(time="futime", status="death"), "chapter"),
        ("indo_rct.csv", "outcome", "bleed"),
    ],
)
def test_real_files_lose_their_later_columns_and_no_others(data_dir, file, response, left_out):
    table, later = read_table(data_dir / file), set(left_out.split("|"))
    signed = weights(table, response)
    # A new tumour nearly fixes the relapse status, and may count as one more.
    assert set(signed) - {"NEW_TUMOR_EVENT_AFTER_INITIAL_TREATMENT"} == later
    assert not later & set(prepare(table, response).names)


def test_a_follow_up_time_that_is_not_used_does_not_become_a_feature(data_dir):
    table = read_table(data_dir / "heart_failure.csv").rename(columns={"time": "tiempo"})
    cohort = prepare(table, "DEATH_EVENT", follow_up=False)
    assert set(table) - set(cohort.names) == {"tiempo", "DEATH_EVENT"}


def test_rotterdam_s_second_endpoint_needs_no_names(data_dir):
    table = read_table(data_dir / "rotterdam.csv")
    table = table.rename(columns={"rtime": "v1", "recur": "v2", "dtime": "t", "death": "y"})
    assert weights(table, TIMED) == {"v1": "sure", "v2": "sure"}


def test_the_stroke_trial_is_cut_after_its_baseline_whatever_the_names(data_dir):
    table = read_table(data_dir / "ist.csv.gz")
    question = asked(table, "FDEAD")
    assert (question.blocks, question.last_known) == (True, "RXHEP")
    signed = {column.name for column in question.columns if column.sign}
    assert signed >= {"DDEAD", "OCCODE", "ID14", "EXPD6", "EXPD14"}
    assert not signed & set(table.columns[:27])
    unnamed = table.set_axis([f"v{at + 1}" for at in range(table.shape[1])], axis=1)
    assert asked(unnamed, "v70").last_known == "v27"
    cohort = prepare(table, "FDEAD", last_known="RXHEP", follow_up=False)
    assert set(cohort.names) <= set(table.columns[:27])
    best = rank(cohort, 1, permutations=0).table["features"].head(4)
    assert {("AGE",), ("RCONSC",)} <= set(best)

"""Were all followed equally long? Follow-up times, discharges and ages."""

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import CedaError, Recipe, TimeToEvent
from ceda_core.cohort.review import review
from ceda_core.recipe import Categories


def staggered(seed, time="time", status="died", n=1200):
    """A drug that does nothing, given mostly to those who entered late."""
    rng = np.random.default_rng(seed)
    entry, life = rng.uniform(0, 1800, n), rng.exponential(2500, n)
    return pd.DataFrame(
        {
            "drug": np.where(rng.random(n) < entry / 1800, "Yes", "No"),
            "age": rng.normal(60, 10, n).round(),
            time: np.minimum(life, 1900 - entry).round(),
            status: (life < 1900 - entry).astype(int),
        }
    )


def asked(table, response):
    response = Categories(columns=(response,)) if isinstance(response, str) else response
    return {q.key: q for q in review(table, Recipe(response=response)).setup if q.open}


def states_the_drug(cohort):
    return ("drug",) in set(ceda.findings(cohort, max_order=1).table["features"])


@pytest.mark.slow
def test_a_useless_drug_given_to_later_entrants_is_not_confirmed():
    tables = [staggered(seed) for seed in range(20)]
    assert sum(states_the_drug(ceda.prepare(table, "died")) for table in tables) <= 2
    assert all(states_the_drug(ceda.prepare(t, "died", follow_up=False)) for t in tables[:3])


@pytest.mark.parametrize(
    ("time", "status"),
    [
        ("time", "died"),
        ("followup_days", "stroke"),
        ("os_months", "os"),
        ("Nachbeobachtung", "tot"),
    ],
)
def test_a_status_beside_its_time_is_a_time_to_event_and_the_cohort_says_so(time, status):
    table = staggered(0, time, status)
    cohort = ceda.prepare(table, status)
    assert cohort.response.columns == (time, status) and cohort.names == ("drug", "age")
    np.testing.assert_array_equal(cohort.response.time, table[time])
    for shown in (repr(cohort), cohort._repr_html_()):
        assert "analysed as a time to event" in shown and "follow_up=False" in shown
    plain = ceda.prepare(table, status, follow_up=False)
    assert plain.response.columns == (status,) and "follow_up" not in repr(plain)


@pytest.mark.parametrize("seed", range(5))
def test_a_time_under_any_name_is_asked_about(seed):
    table = staggered(seed, "v17", "v3")
    with pytest.raises(CedaError, match=r"followed equally long.*follow_up=False.*--time v17"):
        ceda.prepare(table, "v3")
    question = asked(table, "v3")["follow-up"]
    recipe = question.answers[question.preselected].applied(Recipe())
    assert ceda.build(table, recipe).response.columns == ("v17", "v3")


@pytest.mark.parametrize("shape", ["uniform", "lognormal", "exponential", "normal", "poisson"])
@pytest.mark.parametrize("n", [150, 3000])
def test_a_measure_that_is_bad_when_low_is_no_follow_up_time(shape, n):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x = rng.poisson(20, n) if shape == "poisson" else getattr(rng, shape)(size=n)
        risk = 0.7 - 0.6 * pd.Series(x).rank(pct=True)
        table = pd.DataFrame({"marker": x, "died": (rng.random(n) < risk).astype(int)})
        assert "follow-up" not in asked(table, "died")


def test_a_delay_that_is_slightly_shorter_in_the_sick_is_no_follow_up_time():
    rng = np.random.default_rng(0)
    wait = np.ceil(48 * rng.beta(1.1, 1.8, 20_000))
    ill = rng.random(len(wait)) < 0.65 - 0.003 * wait
    assert not asked(pd.DataFrame({"wait": wait, "ill": ill.astype(int)}), "ill")


def test_a_time_belongs_to_its_own_status_and_not_to_a_predictor():
    table = staggered(1)
    assert ceda.prepare(table, "drug").response.columns == ("drug",)


def test_equal_follow_up_stays_yes_or_no():
    life = np.random.default_rng(0).exponential(100, 400).round()
    table = pd.DataFrame({"time": np.minimum(life, 30), "died": life < 30, "sex": [0, 1] * 200})
    cohort = ceda.prepare(table, "died")
    assert cohort.response.columns == ("died",) and "follow_up" not in repr(cohort)


def test_a_time_that_is_named_as_a_feature_stays_one():
    assert ceda.prepare(staggered(0), "died", ["time", "age"]).names == ("time", "age")


def test_a_recipe_is_built_as_it_stands_and_says_what_it_leaves_open():
    cohort = ceda.build(staggered(0), Recipe(response=Categories(columns=("died",))))
    assert cohort.response.columns == ("died",)
    assert cohort.notes[0].startswith("Were all patients followed equally long?")


def test_the_answer_can_be_changed_both_ways():
    table, recipe = staggered(0), Recipe(response=TimeToEvent(time="time", status="died"))
    for at, columns in ((1, ("died",)), (0, ("time", "died"))):
        (question,) = [q for q in review(table, recipe).setup if q.key == "follow-up"]
        assert question.chosen == 1 - at
        recipe = question.answers[at].applied(recipe)
        assert ceda.build(table, recipe).response.columns == columns


def test_codes_without_an_evident_event_are_asked_about_first():
    table = staggered(0, status="status").assign(status=lambda t: t["status"] + 1)
    with pytest.raises(CedaError, match=r"Which value of status means no event.*`reference`"):
        ceda.prepare(table, "status")
    assert ceda.prepare(table, "status", reference=1).response.label == "Time to the event"


def test_one_of_two_events_may_compete():
    table = staggered(0, status="status")
    table.loc[table.index[table["status"] == 1][:40], "status"] = 2
    question = asked(table, "status")["follow-up"]
    response = question.answers[question.preselected].applied(Recipe()).response
    assert question.blocks and (response.event, response.competing) == (("1",), ("2",))


def test_survival_coded_as_yes_gives_the_time_to_death():
    table = staggered(0, status="Survived").assign(Survived=lambda t: 1 - t["Survived"])
    response = ceda.prepare(table, "Survived").response
    assert response.label == "Time to death"
    np.testing.assert_array_equal(response.status, 1 - table["Survived"])


def test_a_time_of_death_and_a_last_contact_make_one_time():
    table = staggered(0)
    split = table.drop(columns="time").assign(
        days_to_death=table["time"].where(table["died"] == 1),
        days_to_last_follow_up=table["time"].where(table["died"] == 0),
    )
    np.testing.assert_array_equal(ceda.prepare(split, "died").response.time, table["time"])


def test_two_dates_are_asked_about():
    table = staggered(0)
    rng = np.random.default_rng(0)
    first = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 900, len(table)), "D")
    dated = table.drop(columns="time").assign(
        born=first - pd.to_timedelta(table["age"] * 365, "D"),
        a=first,
        b=first + pd.to_timedelta(table["time"], "D"),
    )
    question = asked(dated, "died")["follow-up"]
    recipe = question.answers[question.preselected].applied(Recipe())
    np.testing.assert_array_equal(ceda.build(dated, recipe).response.time, table["time"])


def test_times_padded_with_zeros_are_times():
    table = pd.DataFrame(
        {
            "Survival months": [f"{1 + at * 7 % 90:04}" for at in range(80)],
            "Vital status": ["Dead"] * 20 + ["Alive"] * 60,
            "Age": [40 + at * 11 % 37 for at in range(80)],
        }
    )
    for response in ("Vital status", TimeToEvent(time="Survival months", status="Vital status")):
        cohort = ceda.prepare(table, response)
        assert (cohort.n, cohort.response.status.sum(), cohort.response.time[1]) == (80, 20, 8)


def ward(time="los", status="died", labels=(0, 1), n=4000):
    rng = np.random.default_rng(0)
    died = rng.random(n) < 0.11
    stay = np.ceil(rng.gamma(1.5, 5, n))
    return pd.DataFrame({"sex": rng.integers(0, 2, n), time: stay, status: np.take(labels, died)})


@pytest.mark.parametrize(
    ("time", "status", "labels"),
    [
        ("length_of_stay", "died", (0, 1)),
        ("days", "hospital_death", ("No", "Yes")),
        ("days", "outcome", ("Discharged", "Died")),
    ],
)
def test_discharge_competes_with_death_in_hospital(time, status, labels):
    table = ward(time, status, labels)
    cohort = ceda.prepare(table, TimeToEvent(time=time, status=status, horizon=40))
    assert cohort.response.risk_of().risk[0] == pytest.approx(0.11, abs=0.01)
    assert "is a discharge, which competes" in cohort.notes[0]
    plain = ceda.prepare(table, status, reference=labels[0])
    assert plain.response.risk_of().risk[0] == pytest.approx(0.11, abs=0.01)
    assert plain.response.columns == (status,)


def test_the_user_may_censor_discharges():
    wanted = TimeToEvent(time="los", status="died", censored=0, horizon=20)
    assert ceda.prepare(ward(), wanted).response.risk_of().risk[0] > 0.25


def test_patients_who_are_still_in_hospital_are_censored():
    table = ward("days", "outcome", ("Discharged", "Died"))
    table.loc[:99, "outcome"] = "Still in"
    status = ceda.prepare(table, TimeToEvent(time="days", status="outcome")).response.status
    assert (status == 0).sum() == 100 and (status == 2).sum() > 3000


def test_short_times_that_may_be_stays_are_asked_about():
    with pytest.raises(CedaError, match="stays in hospital"):
        ceda.prepare(ward("days"), "died")
    cohort = ceda.prepare(ward("days"), TimeToEvent(time="days", status="died"))
    assert "looks like a stay in hospital" in cohort.notes[0]


def elderly(entry="age", end="age_at_exit", n=2000):
    rng = np.random.default_rng(0)
    age = rng.uniform(60, 90, n)
    life = rng.exponential(20 * np.exp(-0.08 * (age - 60)))
    seen = rng.uniform(2, 8, n)
    return pd.DataFrame({entry: age, end: age + np.minimum(life, seen), "died": life < seen})


def test_an_age_as_the_time_counts_from_the_age_at_entry():
    cohort = ceda.prepare(elderly(), TimeToEvent(time="age_at_exit", status="died"))
    risk = ceda.contingency(cohort, ["age"]).rows["risk"]
    assert risk.is_monotonic_increasing and "counts from age" in cohort.notes[0]


@pytest.mark.parametrize(
    ("table", "time"),
    [(elderly("x1", "x2"), "x2"), (elderly().drop(columns="age"), "age_at_exit")],
    ids=["by values", "without a start"],
)
def test_an_age_without_an_evident_start_is_asked_about(table, time):
    with pytest.raises(CedaError, match=r"looks like an age.*`start`"):
        ceda.prepare(table, TimeToEvent(time=time, status="died"))
    cohort = ceda.prepare(table, TimeToEvent(time=time, status="died", from_zero=True))
    assert cohort.response.time.min() > 60


def test_the_answer_yes_is_kept_in_the_recipe():
    table, recipe = staggered(0, "v17", "v3"), Recipe(response=Categories(columns=("v3",)))
    recipe = asked(table, "v3")["follow-up"].answers[-1].applied(recipe)
    assert recipe.response == Categories(columns=("v3",), follow_up=False)
    assert "follow-up" not in asked(table, recipe.response)

"""What the Findings page says, where the truth is known."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core import text, work
from ceda_core.analysis.factors import stated_factors
from ceda_core.cohort.study import Study
from ceda_core.recipe import Categories, Recipe
from ceda_core.report import findings
from ceda_core.stats.inference.shuffles import chance_of_sets
from tests import truths
from tests.cohorts import allowed, categorical, logistic, roles

every_kind = pytest.mark.parametrize("kind", truths.KINDS)
STAND_INS = re.compile("pressure|grey|retired|grade")


def runs(count):
    return (np.random.default_rng([11, seed]) for seed in range(count))


def matters(cohort, max_order=1):
    """The card, and what it says of each factor by name."""
    card = findings.factors(cohort, stated_factors(cohort, max_order))
    return card, {point.name: point.text for point in card.points}


def claims(card):
    """All that the card confirms."""
    also = [note for note in card.notes if note.startswith(("Also", "Confirmed"))]
    return " ".join([*(point.name for point in card.points), *also])


def differs(cohort):
    card = findings.differences(cohort, ceda.perspectives(cohort, max_order=1))
    return " ".join(f"{point.name} {point.text}" for point in card.points)


@pytest.mark.slow
@every_kind
@pytest.mark.parametrize(("n", "count"), [(500, 40), (5_000, 20), (50_000, 3)])
def test_age_in_disguise_is_neither_a_factor_nor_a_modifier(kind, n, count):
    false = modified = found = 0
    for rng in runs(count):
        with work.remembering():
            cohort = truths.age_in_disguise(rng, kind, n, real=0.6)
            said = claims(matters(cohort)[0])
            modified += bool(differs(cohort))
        false += bool(STAND_INS.search(said))
        found += "age" in said and (n == 500 or "real" in said)
    assert max(false, modified) <= allowed(count)
    assert found >= 0.85 * count


@pytest.mark.slow
@every_kind
def test_a_true_modifier_is_found_among_its_stand_ins(kind):
    said = [differs(truths.age_in_disguise(rng, kind, 8_000, 0.6, 0.5)) for rng in runs(10)]
    assert sum("age" in each and "real" in each for each in said) >= 8
    assert sum(bool(STAND_INS.search(each)) for each in said) <= allowed(10)


def test_a_stand_in_that_outranks_the_real_factor_gives_way():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, 1, (2, 5000))
    features = {"sum": a + b + rng.normal(0, 0.4, 5000), "a": a, "b": b}
    cohort = truths.prepared("yes/no", features, truths.outcome(rng, "yes/no", a + b - 1)[0])
    assert ceda.rank(cohort, 1).table["features"][0] == ("sum",)
    card, points = matters(cohort)
    assert set(points) == {"a", "b"}
    assert card.notes == (
        "Each is given with the factors above it held equal.",
        "Linked too, but mostly repeating a confirmed factor: sum.",
    )


@pytest.mark.slow
@every_kind
def test_steroids_are_never_harmful(kind):
    for rng in runs(20):
        said = matters(truths.steroids(rng, kind, 2_000))[1]["steroids"]
        assert re.match(r"Risk runs from [^(]*\(Yes\) to [^(]*\(No\)\.", said)
        assert re.search(
            "the other way round .*because these patients also differ in severity", said
        )


@pytest.mark.parametrize("kind", ["yes/no", "competing"])
def test_no_other_card_calls_steroids_harmful(kind):
    told = ceda.findings(truths.steroids(np.random.default_rng(0), kind, 4_000))
    assert told.table.loc[1].tolist() == [("steroids",), ("Yes",), ("No",)]
    assert ("steroids: Yes",) in set(told.groups.table.query("direction == '+'")["conditions"])
    shown = {(who, picture.tone) for picture in told.cards[2].pictures for who in picture.who}
    assert shown and not shown & {("steroids: Yes", "higher"), ("steroids: No", "lower")}
    assert "Set aside" in told.cards[2].text


def test_a_report_says_why_its_table_turns_round_and_merges_small_rows():
    rng = np.random.default_rng(0)
    severity = rng.normal(0, 1, 3000)
    given = logistic(rng, 2 * severity)
    table = pd.DataFrame({"severity": severity, "steroids": np.where(given, "Yes", "No")})
    table["died"] = logistic(rng, 1.5 * severity - 0.9 * given - 1)
    table.loc[table.index[table["died"] == 1][:4], "steroids"] = "Twice"
    table.loc[table.index[given == 1][-400:], "steroids"] = "Yes, late"
    report = ceda.make_report(table, Recipe(response=Categories(columns=("died",))))
    point = report.findings[1].points[1]
    assert point.text.endswith("also differ in severity.") and "(Twice)" not in point.text
    counts = re.findall(r"([\d,]+) events? in", point.detail)
    assert len(counts) == 2 and all(int(count.replace(",", "")) > 10 for count in counts)
    assert any("the observed order turns round for steroids" in t.note for t in report.tables)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["yes/no", "timed"])
def test_independent_factors_never_repeat_one_another(kind):
    found = ranked = 0
    for rng in runs(30):
        with work.remembering():
            cohort = truths.independent(rng, kind, 600)
            card, points = matters(cohort, 2)
            ranking = work.reuse(ceda.rank, cohort, max_order=2, seed=0)
        assert "repeating" not in card.text and not any(ranking.selected["repeated_by"])
        found += len({"a", "b", "c"} & set(points))
        ranked += len({("a",), ("b",), ("c",)} & roles(ranking, "major"))
    assert found >= 0.95 * ranked >= 60


@pytest.mark.slow
@every_kind
def test_a_test_that_is_not_drawn_in_the_dying_is_no_factor(kind):
    cards = [matters(truths.undrawn(rng, kind, 1_500))[0] for rng in runs(30)]
    assert sum(bool(re.search("chol|urate", claims(card))) for card in cards) <= allowed(30)
    assert sum(bool(re.search("Whether it was recorded.*chol", card.text)) for card in cards) >= 27
    assert all("age" in claims(card) for card in cards)


def test_missing_is_never_a_headline_and_shared_blanks_are_no_link():
    cohort = truths.undrawn(np.random.default_rng(0), "yes/no", 3_000)
    told = ceda.findings(cohort)
    assert any("Missing" in levels for levels in told.groups.table["levels"])
    assert told.cards[2].pictures and "Missing" not in told.text
    assert ("chol", "urate") not in set(ceda.associations(cohort).links()["features"])


def test_a_real_factor_with_telling_blanks_is_given_by_its_known_levels():
    rng = np.random.default_rng(0)
    value = rng.normal(0, 1, 2000)
    response, ill = truths.outcome(rng, "yes/no", value - 1)
    value[rng.random(2000) < np.where(ill, 0.6, 0.05)] = np.nan
    said = matters(truths.prepared("yes/no", {"lactate": value}, response))[1]["lactate"]
    assert re.search(r"\(under .*\) to .* or more\)", said)


@pytest.mark.slow
def test_smoking_works_through_the_competing_event():
    cards = [matters(truths.smoking(rng, 2_000))[0] for rng in runs(30)]
    assert sum("smoker" in claims(card) for card in cards) <= allowed(30)
    assert sum(bool(re.search("through the competing.*smoker", c.text)) for c in cards) >= 28


def test_overwhelming_evidence_does_not_hang_on_one_shuffle():
    def p_values(observed, seed):
        null = np.random.default_rng(seed).chisquare(1, (3, 399))
        null[2] = 1 + 40 * (np.arange(399) == 0)  # A sparse set, lucky once.
        sets = np.arange(3)[:, None]
        return chance_of_sets(lambda *_: null, sets, np.array(observed), 399, seed).p_value

    for seed in range(20):
        assert p_values([30.7, 1, 1], seed)[0] == 1 / 400
        assert p_values([12, 1, 41], seed).min() > 1 / 400


@pytest.mark.slow
def test_one_of_twenty_subcollections_keeps_its_factor_under_every_seed():
    rng, ward = np.random.default_rng(0), np.repeat(np.arange(20), 200)
    real, place = np.tile(np.repeat([0, 1], 100), 20), np.tile(np.arange(100), 40)
    ill = place < np.where(ward == 0, np.where(real, 36, 5), 20)
    rare = {f"rare{k}": (rng.random(4000) < 0.02).astype(int) for k in range(8)}
    cohort = categorical({"ward": ward, "real": real, **rare}, ill)
    for seed in range(10):
        found = ceda.rank_subcollections(cohort, ["ward"], max_order=1, seed=seed).table
        assert ("real",) in found["factors"][0]


def test_a_rare_outcome_among_very_many_is_given_per_thousand_and_by_size():
    rng = np.random.default_rng(0)
    old = rng.integers(0, 2, 30_000)
    cohort = categorical({"old": old}, logistic(rng, 1.2 * old - 5.7))
    low, high = (round(1000 * risk) for risk in ceda.contingency(cohort, ["old"]).rows["risk"])
    assert matters(cohort)[0].headline.startswith(
        f"Risk runs from {low} per 1,000 to {high} per 1,000 with old"
    )
    assert findings.overall(cohort).headline.endswith(" per 1,000.")
    assert text.frequency(0.0001, 0.01) == "fewer than 1 per 1,000"
    assert text.frequency(0.234, 0.2, at_least=True) == "at least 23 of 100"


def test_the_category_that_differs_is_named():
    rng = np.random.default_rng(0)
    drug = rng.integers(0, 2, 3000)
    odds = np.column_stack([np.ones(3000), np.full(3000, 0.2), 0.1 + 0.25 * drug])
    what = np.array(["None", "Stroke", "Bleed"])[(rng.exponential(1 / odds)).argmin(axis=1)]
    said = matters(truths.prepared("kinds", {"drug": drug}, {"y": what}))[1]["drug"]
    assert said.endswith("What clearly differs is “Bleed”.")


def pooled(effects):
    rows = np.log(effects.table[["ratio", "ratio_low"]].dropna())
    return np.average(rows["ratio"], weights=(rows["ratio"] - rows["ratio_low"]) ** -2)


@pytest.mark.parametrize("kind", ["yes/no", "competing"])
def test_cards_and_perspectives_follow_the_covariates(kind):
    rng = np.random.default_rng(1)
    cohort = truths.age_in_disguise(rng, kind, 12_000, real=0.6, adjust=["age"])
    card, points = matters(cohort)
    assert card.headline == "Beyond age: real is the only confirmed factor."
    assert "real" in points and card.notes[0] == "Each is given with age held equal."
    assert "adjusted for age" in findings.overall(cohort).text
    assert not differs(cohort)
    for split in "age", "grade":
        effects = ceda.effect_across(cohort, "pressure", [split])
        assert "age" in effects.adjusted_for and effects.p_value > 0.01
        assert abs(pooled(effects)) < 0.2
        found = ceda.rank_subcollections(cohort, [split], max_order=1).table["factors"]
        assert set(found.sum()) == {("real",)}
    blind = replace(cohort.without(["age"]), study=Study())
    assert pooled(ceda.effect_across(blind, "pressure", ["grade"])) > 0.4
    rivals = ceda.compare_perspectives(cohort, ["grade"], ["real"])
    assert rivals.table["adds"].tolist() == [False, True]
    for refused in (
        lambda: ceda.interactions(cohort, ["real", "grade"]),
        lambda: ceda.effect_across(cohort, "age", ["real"]),
        lambda: ceda.compare_perspectives(cohort, ["age"], ["real"]),
    ):
        with pytest.raises(ceda.CedaError, match="adjusted for"):
            refused()


@pytest.mark.slow
def test_noisy_age_adds_nothing_in_flchain(data_dir):
    table = ceda.read_table(data_dir / "flchain.csv")[["age", "sex", "futime", "death"]]
    response, false = ceda.TimeToEvent(time="futime", status="death", event=[1]), 0
    for rng in runs(10):
        noisy = table.assign(blurred=table["age"] + rng.normal(0, 10, len(table)))
        card, points = matters(ceda.prepare(noisy, response, ["age", "sex", "blurred"]))
        assert next(iter(points)) == "age"
        false += "blurred" in claims(card)
    assert false <= allowed(10)


def test_widowed_leaves_the_findings_once_age_and_sex_are_held_equal(data_dir):
    table = ceda.read_table(data_dir / "nhanes_adults.csv.gz")
    table = table.drop(columns=["WTMEC2YR", "SDMVSTRA", "SDMVPSU"])
    assert "Widowed" in ceda.findings(ceda.prepare(table, "Diabetes", ["MaritalStatus"])).text
    told = ceda.findings(ceda.prepare(table, "Diabetes", adjust=["Age", "Gender"]))
    assert "Widowed" not in told.text
    # The two cholesterols are missing together, which must not widen their intervals.
    [direct] = (point for point in told.cards[1].points if point.name == "DirectChol")
    for low, high in re.findall(r"([\d.]+)% to ([\d.]+)%", direct.detail):
        assert float(high) - float(low) < 4


def test_a_case_control_study_gives_odds_ratios_and_never_a_risk():
    rng = np.random.default_rng(0)
    smoker, age = rng.integers(0, 2, (2, 2000))
    table = pd.DataFrame(
        {"smoker": smoker, "old": age, "case": logistic(rng, smoker + age / 2 - 1)}
    )
    cohort = ceda.prepare(table, "case", design=ceda.Design(case_control=True))
    card, points = matters(cohort)
    (a, b), (c, d) = counts = pd.crosstab(smoker, table["case"]).to_numpy()
    ends = a * d / (b * c) * np.exp(1.96 * np.sqrt((1 / counts).sum()) * np.array([0, -1, 1]))
    assert points["smoker"] == f"Odds ratio {text.ratio(*ends)} for 1 against 0."
    figures = ceda.contingency(cohort, ["smoker", "old"]), ceda.expand(cohort, ["old"], ["smoker"])
    assert "risk" not in " ".join([card.text, *(f.plot().to_json() for f in figures)]).lower()


def test_a_number_is_stated_in_its_units(data_dir):
    cohort = ceda.prepare(ceda.read_table(data_dir / "azpro.csv"), "los", ["procedure", "admit"])
    assert matters(cohort)[1]["procedure"] == "Mean los runs from 5.2 (0) to 13.0 (1)."
    [added] = ceda.beyond(cohort, ["admit"]).table.itertuples()
    assert added.ratio == pytest.approx(added.higher_risk - added.lower_risk)
    assert (
        "expected_events" not in ceda.contingency(cohort.adjusted_for(["admit"]), "procedure").rows
    )


def test_a_factor_that_only_spreads_a_number_is_given_no_direction():
    rng = np.random.default_rng(0)
    wide = rng.integers(0, 2, 1000)
    cohort = ceda.prepare(pd.DataFrame({"wide": wide, "y": rng.normal(10, 1 + 2 * wide)}), "y")
    assert matters(cohort)[1]["wide"].endswith("but not clearly its mean.")
    assert stated_factors(cohort).table.loc[0].tolist() == [("wide",), (), ()]

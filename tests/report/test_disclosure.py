"""Attacks on the tables that leave CEDA, by someone who knows their totals and can do sums."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.optimize import linprog

import ceda_core as ceda
from ceda_core.analysis.groups.patients import patient_sets
from ceda_core.analysis.groups.validation import validate
from ceda_core.demos import DEMOS
from ceda_core.recipe import Recipe, TimeToEvent
from ceda_core.report.disclosure.curves import coarse_curves
from ceda_core.report.disclosure.ledger import Ledger
from ceda_core.report.disclosure.release import MOST_GROUPS, Release
from ceda_core.report.disclosure.summaries import HIDDEN, Summaries
from ceda_core.report.figures.results import share_ranges
from ceda_core.stats.counting.bitsets import packed, set_sizes
from tests import cohorts
from tests.report.attacker import small_set
from tests.report.wards import RECIPES, ward

COUNTS = st.one_of(st.integers(0, 12), st.integers(0, 90))
TABLES = arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=5), elements=COUNTS)


def is_small(counts):
    return (np.asarray(counts, float) > 0) & (np.asarray(counts, float) <= 10)


def solved(counts, hidden, known_rows):
    """The small cells that the open cells, the column totals and some row totals leave no room."""
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    sums = [columns == c for c in range(counts.shape[1])]
    sums += [rows == r for r in np.flatnonzero(known_rows)]
    sums = np.vstack([*sums, np.eye(counts.size)[~hidden.ravel()]])
    found = []
    for cell in np.flatnonzero(is_small(counts)):
        aim = np.eye(counts.size)[cell]
        low, high = (
            s * linprog(s * aim, A_eq=sums, b_eq=sums @ counts.ravel()).fun for s in (1, -1)
        )
        if high - low < 0.5:
            found.append(cell)
    return found


@cache
def cohort_of(kind):
    return ceda.build(ward(kind), RECIPES[kind])


def crossed(counts, limit=10):
    shown = Summaries(cohort_of("binary"), limit).crossed(pd.DataFrame(counts)).table
    return (shown == HIDDEN).to_numpy()


def parts(n, events):
    table = pd.DataFrame({"who": [f"row {at}" for at in range(len(n))], "n": n, "events": events})
    return Summaries(cohort_of("binary"), 10).parts(table, ["who"]).table


@given(TABLES)
def test_both_margins_solve_no_small_cell_of_a_crossed_table(counts):
    counts[0] += 11 * is_small(counts.sum(axis=0)) + 11 * (counts.sum(axis=0) == 0)
    counts[:, 0] += 11 * (counts.sum(axis=1) <= 10)
    hidden = crossed(counts, 10)
    assert hidden[is_small(counts)].all()
    assert not solved(counts, hidden, np.ones(len(counts), bool))


def test_a_cell_between_two_hidden_blocks_is_not_left_to_be_solved():
    counts = np.full((4, 4), 50)
    counts[:2, :2] = counts[2:, 2:] = 9
    counts[1, 2] = 3
    assert solved(counts, is_small(counts), np.ones(4, bool))
    assert not solved(counts, crossed(counts, 10), np.ones(4, bool))


@given(TABLES)
def test_totals_solve_no_small_size_event_count_or_complement(table):
    counts = np.vstack([table[:, :2], [40, 40]])
    shown = parts(counts.sum(axis=1), counts[:, 0]).head(len(counts))
    size, risk = (shown[["n", "events"]] == HIDDEN).to_numpy().T
    assert risk[is_small(counts).any(axis=1)].all() and size[is_small(counts.sum(axis=1))].all()
    assert not solved(counts, np.column_stack([risk, risk]), ~size)
    assert not is_small([*counts[risk].sum(axis=0), counts[size].sum()]).any()


def test_hidden_ones_that_add_up_to_their_number_get_company():
    shown = parts([1] * 11 + [50, 60], 0)
    assert list(shown["n"]) == [HIDDEN] * 12 + [60, 61]


def test_a_range_of_shares_fits_more_counts_than_are_hidden():
    for n in range(11, 130):
        counts = np.arange(n + 1)
        low, high = share_ranges(counts, np.array(n), 10)
        assert ((low <= counts / n) & (counts / n <= high)).all()
        assert np.unique(low, return_counts=True)[1].min() > 10


def test_nothing_is_hidden_without_need():
    assert not crossed(np.array([[0, 11], [40, 12]]), 10).any()
    assert not crossed(np.array([[1, 2], [3, 0.5]]), 0).any()


def test_a_few_missing_values_join_the_largest_level():
    table = Release.of(cohort_of("binary"), 10).merged(["smoker"], "risk")
    assert list(table.table.index) == ["No / Missing", "Yes"]


@pytest.mark.parametrize("kind", RECIPES)
@pytest.mark.parametrize("features", [["site"], ["kind", "smoker"], ["kind", "weight", "sex"]])
def test_a_contingency_table_shows_no_small_count_nor_anything_made_from_one(kind, features):
    cohort = cohort_of(kind)
    exact, shown = ceda.contingency(cohort, features), Summaries(cohort, 10).contingency(features)
    assert is_small(exact.table).any() and shown.altered
    assert shown.table["n"].sum() == cohort.n and not is_small(shown.table["n"]).any()
    outcomes = shown.table[list(exact.table.columns)]
    open_ = (outcomes != HIDDEN).all(axis=1)
    assert not is_small(outcomes[open_]).any()
    assert not is_small(exact.table.sum() - outcomes[open_].astype(float).sum()).any()
    assert (shown.table.loc[~open_, ["ce", "rescaled_ce"]] == HIDDEN).all(axis=None)
    if "events" in exact.rows:
        assert not is_small([shown.table["events"], shown.table["n"] - shown.table["events"]]).any()
    assert not Summaries(cohort, 0).contingency(features).altered


@pytest.mark.parametrize("demo", ["nhanes", "nhefs"])
def test_no_sum_of_open_groups_and_totals_gives_a_small_count(demo):
    cohort = ceda.build(DEMOS[demo].table(), DEMOS[demo].recipe)
    found = ceda.major_categories(cohort, max_order=2, rule="published-loose").table
    shown = Summaries(cohort, 10).groups(found).table
    open_ = shown[shown["n"] != HIDDEN]
    assert len(found) / 2 < len(open_) < len(found)
    assert list(shown.index[: len(open_)]) == list(open_.index)
    assert (shown.iloc[len(open_) :][["events", "risk", "g", "p_value"]] == HIDDEN).all(axis=None)

    def members(rows):
        return [cohort.members(*group) for group in rows[["features", "levels"]].to_numpy()]

    known = np.array([np.ones(cohort.n), *members(open_)], float).T
    # Every cell of the tables that the groups come from, and every group's complement.
    targets = [~inside for inside in members(found)]
    for features in set(found["features"]):
        levels = ceda.contingency(cohort, features).rows["levels"]
        targets += [cohort.members(features, each) for each in levels]
    events = cohort.response.events
    targets = [t for t in targets if is_small([(t & events).sum(), (t & ~events).sum()]).any()]
    targets = np.array(targets, float).T
    fitted = known @ np.linalg.lstsq(known, targets)[0]
    assert (np.abs(fitted - targets).max(axis=0) > 1e-6).all()


def test_a_group_is_hidden_if_it_and_a_wider_one_differ_by_a_few():
    rows = [("a", "x", "Yes")] * 40 + [("a", "y", "Yes")] * 3 + [("a", "x", "No")] * 40
    rows += [("a", "y", "No")] * 40 + [("b", v, y) for v in "xy" for y in ("Yes", "No")] * 40
    cohort = ceda.prepare(pd.DataFrame(rows, columns=["A", "B", "ill"]), "ill")
    group = {"features": ("A", "B"), "levels": ("a", "x"), "conditions": ("a", "x"), "n": 80}
    assert Summaries(cohort, 10).groups(pd.DataFrame([group])).table["n"][0] == HIDDEN
    assert Summaries(cohort, 2).groups(pd.DataFrame([group])).table["n"][0] == 80


def test_held_out_counts_and_effects_are_hidden_too():
    cohort = cohort_of("binary")
    table = Summaries(cohort, 10).validation(validate(cohort)).table
    open_ = table[table["n"] != HIDDEN]
    assert 0 < len(open_) < len(table)
    assert not is_small([open_["new_events"], open_["new_n"] - open_["new_events"]]).any()

    table = Summaries(cohort, 10).effects(ceda.effect_across(cohort, "kind", ["site"])).table
    assert (table.loc[table["subcollection"] == "site: Island", "ratio"] == HIDDEN).all()
    open_ = table[table["events"] != HIDDEN]
    assert len(open_) and not is_small([open_["events"], open_["n"] - open_["events"]]).any()


def test_three_missing_patients_hide_no_row_of_a_download():
    cohort = ceda.build(DEMOS["nhanes"].table(), DEMOS["nhanes"].recipe)
    [name] = [each.name for each in cohort.features if each.label == "Difficulty walking"]
    assert list(ceda.contingency(cohort, [name]).rows["n"]) == [4346, 898, 3]
    shown = Summaries(cohort, 10).contingency([name]).table
    assert shown["n"].to_dict() == {"No / Missing": 4349, "Yes": 898}
    assert not (shown == HIDDEN).any(axis=None)


def test_rows_that_hide_each_other_are_given_together():
    shown = parts([4346, 898, 3], [400, 300, 1])
    assert shown.iloc[[0, -1]].to_numpy().tolist() == [
        ["row 0", 4346, 400],
        ["row 1 / row 2", 901, 301],
    ]


@pytest.mark.parametrize("seed", range(20))
def test_no_small_set_follows_from_what_a_ledger_admits(seed):
    rng = np.random.default_rng(seed)
    codes = rng.choice(3, (4, 300), p=[0.6, 0.33, 0.07])
    asked = [np.ones(300, bool)]
    for _ in range(60):
        chosen = rng.choice(4, rng.integers(1, 4), replace=False)
        asked.append((codes[chosen] == rng.choice(3, (len(chosen), 1))).all(axis=0))
    asked = [each for each in asked if each.sum() > 10]
    ledger = Ledger(300, 10)
    admitted = [each for each in asked if ledger.admit([each])]
    assert small_set(admitted) is None
    assert len(admitted) > 0.7 * len(asked)
    assert small_set(asked) is None or len(admitted) < len(asked)


def test_a_ledger_admits_all_of_a_request_or_none_and_forgets_a_trial():
    first = [np.arange(100) < size for size in range(101)]
    ledger = Ledger(100, 10)
    assert ledger.admit([first[100]]) and not ledger.admit([first[90]])
    assert not ledger.admit([first[50], first[55]])
    with ledger.trial():
        assert ledger.admit([first[55]])
    assert ledger.admit([first[60]]) and ledger.admit([first[49]]) and not ledger.admit([first[50]])


def test_a_feature_that_was_set_aside_still_guards_what_names_it():
    rng = np.random.default_rng(0)
    columns = {f"f{at}": rng.permutation(120) % 3 for at in range(200)}
    release = Release.of(cohorts.categorical(columns, rng.integers(2, size=120)), 10)
    for name in columns:
        with release.ledger.introducing(name):
            assert len(release.merged_feature([name], "size").levels) == 3
    nearly = (columns["f199"] == 0) & (np.cumsum(columns["f199"] == 0) > 2)
    assert not release.admit(nearly, "size", ["f199"])


def test_of_very_many_groups_the_first_are_exact_and_the_rest_are_round():
    rng = np.random.default_rng(0)
    cohort = cohorts.categorical(cohorts.noise(rng, 20_000, [3] * 20), rng.integers(2, size=20_000))
    rows = product(combinations(cohort.names, 3), product("012", repeat=3))
    table = pd.DataFrame(rows, columns=["features", "levels"])
    sets, ill = patient_sets(cohort, table), packed(cohort.response.events)
    table = table.assign(conditions=table.index, n=set_sizes(sets), events=set_sizes(sets & ill))
    shown = Summaries(cohort, 10).groups(table).table.sort_index()
    assert len(shown) > 30_000
    for name in ("n", "events"):
        assert list(shown[name][:MOST_GROUPS]) == list(table[name][:MOST_GROUPS])
        rounded = table[name][MOST_GROUPS:].round(-2)
        assert list(shown[name][MOST_GROUPS:]) == [f"about {each:,}" for each in rounded]


def test_numbers_at_risk_count_those_followed_at_least_that_long(data_dir):
    table = pd.read_csv(data_dir / "pbc.csv")
    response = TimeToEvent(
        time="time", status="status", event=("2",), censored=("0", "1"), cuts=(1500, 3000)
    )
    cohort = ceda.build(ceda.read_table(data_dir / "pbc.csv"), Recipe(response=response))
    page = ceda.survival_curves(cohort, ["edema"]).at_risk.iloc[0]
    report = coarse_curves(Release.of(cohort, 10), ["edema"], None).at_risk.iloc[0].dropna()
    assert page[1000] == report[1000] == 295
    for time, number in [*page.items(), *report.items()]:
        assert number == ((table["edema"] == 0) & (table["time"] >= time)).sum()


@pytest.mark.parametrize("kind", ["timed", "competing"])
def test_curves_are_exact_at_times_with_no_few_events_or_losses_between(kind):
    cohort = cohort_of(kind)
    coarse, exact = (
        coarse_curves(Release.of(cohort, 10), ["kind"], None),
        ceda.survival_curves(cohort, ["kind"]),
    )
    for name, steps in coarse.steps.groupby("name"):
        assert not is_small(np.diff(steps["events"], prepend=0)).any()
        fine = exact.steps[exact.steps["name"] == name]
        expected = np.append(0, fine["risk"])[np.searchsorted(fine["time"], steps["time"], "right")]
        assert steps["risk"].to_numpy() == pytest.approx(expected, abs=6e-4)
        assert steps["time"].iloc[-1] == 200
        at_risk = coarse.at_risk.loc[name].dropna()
        events = steps.set_index("time")["events"].reindex(at_risk.index, fill_value=0)
        assert not is_small(-np.diff(at_risk + events)).any()


def test_a_table_cannot_pass_as_uncounted_if_it_has_counts():
    cohort = cohort_of("binary")
    with pytest.raises(TypeError, match="events, n, risk"):
        Summaries(cohort, 10).uncounted(ceda.major_categories(cohort).table)
    assert not Summaries(cohort, 10).uncounted(ceda.rank(cohort, permutations=0).table).altered


def test_a_column_that_nobody_declared_is_hidden_with_its_row():
    table = pd.DataFrame({"who": list("abc"), "n": [50, 60, 70], "events": [3, 20, 30], "new": 0.5})
    shown = Summaries(cohort_of("binary"), 10).parts(table, ["who"]).table
    assert list(shown["new"]) == [HIDDEN, HIDDEN, 0.5, HIDDEN]
    assert list(shown["n"]) == [50, 60, 70, 110]

"""Which values of an outcome are events."""

import numpy as np
import pandas as pd
import pytest

from ceda_core import Recipe, TimeToEvent, build, prepare, read_table
from ceda_core.analysis.latent.selection import two_classes
from ceda_core.cli import main
from ceda_core.cohort.review import review
from ceda_core.errors import CedaError
from ceda_core.recipe import Categories, ColumnChoice, Meanings, Onset, Visits, parse_recipe


def table_of(counts):
    values = [value for value, count in counts.items() for _ in range(count)]
    return pd.DataFrame({"t": np.arange(len(values)) % 37 + 1, "y": values})


def events(counts, **options):
    cohort = prepare(table_of(counts), "y", **options)
    return int(cohort.response.events.sum()), cohort.n


def timed_events(counts, **options):
    response = prepare(table_of(counts), TimeToEvent(time="t", status="y", **options)).response
    return int((response.status == 1).sum()), len(response.status)


STRAYS = ["[Not Applicable]", "NASK", ".m", "N/K", "-", "zzz", "Maybe", "keine Angabe", "9", "None"]
PAIRS = [("Yes", "No"), ("1", "0"), ("TRUE", "FALSE"), ("Y", "N"), ("Positive", "Negative")]


@pytest.mark.parametrize("stray", STRAYS)
@pytest.mark.parametrize(("yes", "no"), PAIRS)
def test_a_stray_beside_yes_and_no_is_left_out(yes, no, stray):
    counts = {yes: 20, no: 40, stray: 20}
    assert events(counts) == events(counts, reference=no) == (20, 60)
    assert timed_events(counts) == timed_events(counts, event=yes) == (20, 60)


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ({"No": 44, "N": 8, "Yes": 16, "Y": 4, "N/K": 5, "-": 3}, {}, (20, 72)),
        ({"No": 44, "N": 8, "Yes": 16, "Y": 4, "N/K": 5}, {"reference": "N"}, (20, 72)),
        ({"Yes": 5, "TRUE": 5, "1.0": 5, "T": 5, "No": 20, "0": 20}, {}, (20, 60)),
        ({"T": 20, "F": 40, "U": 5}, {}, (20, 60)),
        ({"Yes": 20, "Nope": 40, "NASK": 5}, {"reference": "Nope"}, (20, 60)),
        ({"Yes": 20, None: 40, "NASK": 5}, {"no_event": ""}, (20, 60)),
        ({"Yes": 20, "N": 40}, {}, (20, 60)),
        ({"+": 20, "-": 40, "x": 5}, {}, (20, 60)),
        ({"Dead": 20, "Alive": 40, "Moved away": 9}, {}, (20, 60)),
        ({"Stroke": 20, "No stroke": 40, "NASK": 9}, {}, (20, 60)),
        ({"Malignant": 20, "Benign": 40, "Inadequate": 9}, {}, (20, 60)),
        ({"Yes": 40, "No": 20, "NASK": 9}, {"reference": "Yes"}, (20, 60)),
        ({1: 20, 2: 40, 6: 10, 9: 10}, {"reference": 2}, (20, 60)),
        ({"1": 20, "2": 40, ".a": 10, "NASK": 10}, {"reference": 2}, (20, 60)),
        ({1: 20, 0: 40, 6: 10, -1: 10}, {}, (20, 60)),
        ({1: 20, 5.397605346934028e-79: 60}, {}, (20, 80)),
        ({"None": 40, "Mild": 10, "Severe": 10}, {}, (20, 60)),
        ({"None": 40, "Mild": 10, "Severe": 10, "[Discrepancy]": 5, "N/K": 5}, {}, (20, 60)),
        ({0: 40, 1: 10, 2: 10}, {}, (20, 60)),
        ({"0": 40, "1": 10, "2+": 10}, {}, (20, 60)),
        ({"0": 40, "1": 10, "2": 10, "NASK": 7}, {}, (20, 60)),
        ({0: 40, 1: 4, 2: 4, 3: 4, 4: 4, 6: 4}, {}, (20, 60)),
        ({1: 40, 2: 10, 3: 10}, {"reference": 1}, (20, 60)),
        ({"No": 30, "N": 10, "Stroke": 10, "Heart attack": 5, "Death": 5}, {}, (20, 60)),
        ({"Alive": 40, "Relapse": 10, "Dead": 10}, {}, (20, 60)),
        ({"Yes": 20, None: 60}, {"no_event": ""}, (20, 80)),
        ({1: 20, None: 60}, {"no_event": ""}, (20, 80)),
        ({"Yes": 20, None: 50, "No": 10, "NA": 4, "Unknown": 3}, {"no_event": ""}, (20, 80)),
        ({"Yes": 15, "Probable": 5, "No": 40, "?!": 5}, {"event": "Probable"}, (20, 60)),
        ({"Yes": 20, "Unknown": 5, "No": 35}, {"no_event": {"y": ["Unknown"]}}, (20, 60)),
        ({1: 20, 2: 40, 3: 10}, {"event": 1, "no_event": 2}, (20, 60)),
        ({1: 20, 2: 40, 3: 10}, {"reference": 2, "unknown": 3}, (20, 60)),
        ({1: 20, 2: 40}, {"event": 1}, (20, 60)),
        ({"None": 30, "Mild": 10, "Severe": 20}, {"no_event": ["None", "Mild"]}, (20, 60)),
    ],
)
def test_events_are_counted_as_a_clinician_would(counts, options, expected):
    assert events(counts, **options) == expected


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ({"Yes": 20, None: 60}, {}, 'Does a blank in y mean no event.*no_event=""'),
        ({"Yes": 20, "NASK": 5, None: 60}, {}, "Does NASK or a blank in y mean no event"),
        ({"Yes": 20, "-": 60}, {}, "Does - in y mean no event"),
        ({1: 20, 2: 40, 3: 10}, {"reference": 2}, "is 3 an event, no event or unknown.*`unknown`"),
        ({0: 40, 1: 20, 3: 10}, {}, "is 3 an event"),
        ({0: 40, 1: 20, 2: 10, 7: 10}, {}, "is 7 an event"),
        ({"None": 9, "Mild": 9, "Severe": 9, "NASK": 9}, {}, "is NASK an event"),
        ({"None": 9, "Mild": 9, "Severe": 9}, {"event": "Severe"}, "is Mild an event"),
        ({"Yes": 9, "No": 9}, {"event": "Yess"}, r"No patient had the event \(y = Yess\)"),
        ({"Yes": 9, "No": 9}, {"event": "Yes", "unknown": "Yes"}, "two meanings"),
        ({"Yes": 9, "No": 9}, {"event": ["Yes", "No"]}, "Every value of y counts as an event"),
        ({"Yes": 9, "No": 9}, {"event": {"t": 1}}, "not in the response"),
    ],
)
def test_what_is_not_evident_is_asked(counts, options, message):
    with pytest.raises(CedaError, match=message):
        events(counts, **options)


@pytest.mark.parametrize(
    ("counts", "options", "expected"),
    [
        ({"1:Recurred/Progressed": 20, "0:DiseaseFree": 60}, {}, (20, 80)),
        ({"1:DEAD WITH TUMOR": 20, "0:ALIVE OR DEAD TUMOR FREE": 60}, {}, (20, 80)),
        ({"No": 44, "N": 8, "Yes": 16, "Y": 4, "N/K": 5, "-": 3}, {}, (20, 72)),
        ({"No": 44, "N": 8, "Yes": 16, "Y": 4}, {"event": "Yes"}, (20, 72)),
        ({"Dead": 20, "Alive": 40, "[Discrepancy]": 5}, {}, (20, 60)),
        ({"Dead": 20, "Alive": 40, "NASK": 5}, {"unknown": "NASK"}, (20, 60)),
        ({1: 20, 2: 40, 6: 10, 9: 10}, {"event": 1}, (20, 60)),
        ({1: 20, 2: 5, 6: 35}, {"event": 1, "competing": 2}, (20, 60)),
        ({"Yes": 20, None: 60}, {"censored": ""}, (20, 80)),
    ],
)
def test_a_status_is_read_the_same_way(counts, options, expected):
    assert timed_events(counts, **options) == expected


def test_a_status_of_yes_or_blank_is_asked_about():
    with pytest.raises(CedaError, match="Does a blank in y mean censored"):
        timed_events({"Yes": 20, None: 60})


@pytest.mark.parametrize(
    "response", [Categories(columns=("y",)), TimeToEvent(time="t", status="y")]
)
def test_strays_are_counted_in_the_flow_even_with_own_missing_codes(response):
    table = table_of({"Yes": 20, "No": 40, "NASK": 7, "gone": 2, None: 1})
    found = review(table, Recipe(response=response, columns={"y": ColumnChoice(missing="gone")}))
    assert [step.rows for step in found.flow.exclusions] == [3, 7]
    assert "Left out as an unknown outcome: NASK." in [note.text for note in found.assumptions]


def test_fused_columns_and_latent_classes_leave_strays_out():
    table = pd.DataFrame({"a": ["Yes", "Y", "No", "N", "NASK", "No"], "b": [*"0001", "0", ".m"]})
    cohort = prepare(table, ["a", "b"])
    assert cohort.response.categories == ("Neither", "a only", "b only")
    assert cohort.response.events.tolist() == [True, True, False, True]
    assert two_classes(prepare(table_of({"Yes": 20, "No": 40, "NASK": 20}), "y")).sizes == (20, 40)


def test_a_stray_at_a_visit_does_not_lengthen_follow_up():
    seen = ["No", "No", "NASK", "No", "Y", "Yes", "No", "No", "No"]
    table = pd.DataFrame({"id": list("aaabbbccc"), "day": [0, 5, 9] * 3, "y": seen})
    visits = Visits(time="day", onset=Onset(column="y", values="Yes"))
    wanted = TimeToEvent(time="y (time to onset)", status="y (onset)")
    response = build(table, Recipe(patient_id="id", visits=visits, response=wanted)).response
    assert (response.time.tolist(), response.status.tolist()) == ([5, 5, 9], [0, 1, 0])


def test_meanings_are_saved_and_a_recipe_without_them_loads():
    old = parse_recipe(b'{"response": {"columns": ["y"], "reference": ["No"]}}').recipe
    assert build(table_of({"Yes": 2, "No": 3}), old).response.events.sum() == 2
    new = Recipe(response=Categories(columns=("y",), meanings={"y": Meanings(no_event="")}))
    assert parse_recipe(new.model_dump_json().encode()).recipe == new


def test_the_commands_take_meanings(tmp_path, capsys):
    path = tmp_path / "visits.csv"
    table_of({"Yes": 20, None: 60}).to_csv(path, index=False)
    assert main(["rank", str(path), "--response", "y"]) == 2
    assert "--no-event" in capsys.readouterr().err
    with pytest.raises(CedaError, match="Does a blank in y mean no event"):
        build(read_table(path), Recipe(response=Categories(columns=("y",)))).response.risk_of()
    main(["rank", str(path), "--response", "y", "--no-event", "", "--permutations", "0"])
    assert "in 80 patients" in capsys.readouterr().err

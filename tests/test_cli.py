import io
import socket

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.cli import main
from tests.cohort.setup.test_follow_up import staggered


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(0)
    smoker = rng.random(400) < 0.5
    ill = rng.random(400) < np.where(smoker, 0.6, 0.1)
    table = pd.DataFrame(
        {
            "patient_id": [f"P{i}" for i in range(400)],
            "=smoker": np.where(smoker, "Yes", "No"),
            "sex": rng.choice(["F", "M"], 400),
            "site": "A",
            "days": rng.exponential(np.where(smoker, 50, 200)).round(1),
            "ill": np.where(ill, "Yes", "No"),
            "state": rng.choice([1, 2], 400, p=[0.2, 0.8]),
        }
    )
    table.loc[:2, "ill"] = None
    table.to_csv(tmp_path / "patients.csv", index=False)
    return str(tmp_path / "patients.csv")


def ranked(capsys, *arguments):
    assert main(["rank", *arguments]) == 0
    out, err = capsys.readouterr()
    return pd.read_csv(io.StringIO(out)), err


def test_rank_prints_what_the_api_gives_and_says_what_it_left_out(file, capsys):
    table, err = ranked(capsys, file, "--response", "ill", "--seed", "3")
    expected = ceda.rank(ceda.prepare(ceda.read_table(file), "ill"), seed=3).table
    for column in ("ce", "adjusted_drop", "p_value"):
        np.testing.assert_allclose(table[column], expected[column])
    assert "'=smoker" in table.loc[table["role"] == "major", "features"].tolist()
    assert "Left out 3 rows: ill is missing" in err
    assert "Left out column patient_id" in err
    assert "397 patients" in err


def test_rank_fuses_responses_and_limits_the_search(file, capsys):
    options = "--response ill --response sex --max-order 1 --permutations 0"
    table, err = ranked(capsys, file, *options.split())
    assert set(table["order"]) == {1}
    assert table["p_value"].isna().all()
    assert "ill × sex" in err


def test_rank_takes_a_time_to_event(file, capsys):
    options = "--time days --status state --event 2 --cuts 30,90 --permutations 0"
    table, _ = ranked(capsys, file, *options.split())
    response = ceda.TimeToEvent(time="days", status="state", event=[2], cuts=[30, 90])
    expected = ceda.rank(ceda.prepare(ceda.read_table(file), response), permutations=0).table
    np.testing.assert_allclose(table["ce"], expected["ce"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("rank FILE", "--response"),
        ("rank FILE --time days", "--status"),
        ("rank FILE --response nope", "nope"),
        ("rank FILE --response site", "same site"),
        ("rank FILE --response ill --reference Maybe", "Maybe"),
        ("rank FILE --response ill --time days", "--time cannot go with"),
        ("rank FILE --response ill --max-order 4", "--max-order"),
        ("rank FILE --response ill --seed -1", "seed"),
        ("rank FILE --response ill --encoding klingon", "klingon"),
        ("rank FILE --time days --status state", "state"),
        ("rank FILE --time days --status state --event 2 --cuts 1,nan", "--cuts"),
        ("rank absent.csv --response ill", "absent.csv"),
        ("--port 70000", "--port"),
        ("--host 0.0.0.0", "--token"),
    ],
)
def test_a_mistake_prints_one_line_with_its_cause(file, capsys, monkeypatch, command, cause):
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    monkeypatch.setattr("ceda_core.service.web.front.serve", lambda *_: pytest.fail("It served."))
    assert main([file if word == "FILE" else word for word in command.split()]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert len(err.splitlines()) == 1
    assert cause in err


def test_the_dashboard_names_a_busy_port_and_a_missing_file(capsys, monkeypatch):
    monkeypatch.setattr("ceda_core.service.web.server.exit_on_signals", lambda: None)
    monkeypatch.setattr("pages.dashboard.warm", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = str(busy.getsockname()[1])
        assert main(["--no-browser", "--port", port]) == 2
        assert "Choose another with --port" in capsys.readouterr().err
        assert main(["absent.csv", "--no-browser", "--port", port]) == 2
        assert "absent.csv cannot be opened" in capsys.readouterr().err


def test_a_status_beside_its_time_is_ranked_as_a_time_to_event_and_says_so(tmp_path, capsys):
    staggered(0).to_csv(tmp_path / "study.csv", index=False)
    command = ["rank", str(tmp_path / "study.csv"), "--response", "died", "--permutations", "0"]
    main(command)
    said = capsys.readouterr().err
    assert "analysed as a time to event" in said and "for Time to death" in said
    main([*command, "--no-follow-up", "--cluster", "drug"])
    said = capsys.readouterr().err
    assert "for died" in said and "rows with the same drug" in said

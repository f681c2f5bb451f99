"""The Python examples in the released docs, and in today's, run as they are written."""

import json
import pkgutil
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda

ROOT = Path(__file__).parents[2]
RELEASED = json.loads((Path(__file__).parent / "examples.json").read_text("utf-8"))
GONE = ("ceda_core.analysis.bands", "ceda_core.analysis.roster")
"""The one break with the release: these became methods of the landscape."""


def upgraded(lines):
    code = "\n".join(
        line for line in lines if not line.startswith(tuple(f"from {m}" for m in GONE))
    )
    return re.sub(r"\b(bands|block|roster)\(cohort, land, ", r"land.\1(", code)


def examples():
    for name, lines in RELEASED["examples"].items():
        yield pytest.param(upgraded(lines), id=f"released {name}")
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
        code = "".join(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
        # The guide has its own test, and the architecture page shows fragments.
        apart = page.name in ("python.md", "architecture.md", "api.md")
        if code and not apart and code.splitlines() != RELEASED["examples"].get(page.name):
            yield pytest.param(code, id=page.name)


@pytest.fixture(scope="module")
def clinic():
    """Invented patients, with every column that an example names."""
    rng, n = np.random.default_rng(0), 1500
    table = pd.DataFrame({name: rng.integers(0, 2, n) for name in ("HighBP", "Smoker", "DiffWalk")})
    table = table.assign(
        GenHlth=rng.integers(3, 6, n),
        Age=rng.choice([50, 70], n),
        Sex=rng.choice(["Female", "Male"], n),
        BMI=rng.normal(28, 4, n).round(1),
    )
    risk = 0.1 + 0.3 * table["HighBP"] + 0.2 * (table["BMI"] >= 30)
    return table, lambda: np.where(rng.random(n) < risk, "Yes", "No")


@pytest.fixture(scope="module")
def folder(clinic, tmp_path_factory):
    """The files that the examples read."""
    (table, outcome), folder = clinic, tmp_path_factory.mktemp("examples")
    table.assign(stroke=outcome()).to_excel(folder / "patients.xlsx", index=False)
    fused = table.assign(**{"Stroke": outcome(), "Heart attack": outcome()})
    fused["readmitted"] = np.where(outcome() == "Yes", "Yes", None)
    fused["diabetes"] = np.resize([1, 2, 2, 2, 3, 9], len(table))
    fused.loc[:20, "Stroke"] = "Probable"
    fused.to_excel(folder / "clinic.xlsx", index=False)
    table.to_excel(folder / "visits.xlsx", sheet_name="Baseline", startrow=2, index=False)
    table.assign(died=outcome()).to_csv(folder / "cohort.csv", index=False)
    rng, n = np.random.default_rng(1), len(table)
    stage = rng.integers(1, 5, n)
    times = {"time": rng.exponential(4000 / stage).round() + 1, "status": rng.integers(0, 3, n)}
    table.assign(stage=stage, **times).to_csv(folder / "pbc.csv", index=False)
    survey = {"WTMEC2YR": rng.uniform(1, 3, n), "SDMVSTRA": np.arange(n) % 8, "SDMVPSU": stage % 2}
    table.assign(Diabetes=outcome(), **survey).to_csv(folder / "nhanes_adults.csv", index=False)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("code", list(examples()))
def test_an_example_runs(code, folder, monkeypatch):
    monkeypatch.chdir(folder)
    # The released page on perspectives takes a cohort for granted.
    given = {"cohort": ceda.prepare(ceda.read_table("cohort.csv"), "died")}
    names = dict(given)
    exec(code, names)
    assert names.keys() - {*given, "ceda", "__builtins__"} or names["cohort"] is not given["cohort"]


@pytest.mark.parametrize("name", [n for n in RELEASED["names"] if not n.startswith(GONE)])
def test_a_name_in_the_released_docs_exists(name):
    assert pkgutil.resolve_name(name) is not None

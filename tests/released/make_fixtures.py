"""Write the files in `saved/` and `examples.json` with the code of the release, commit 1e31287.

mkdir RELEASE && git archive 1e31287 | tar -x -C RELEASE
PYTHONPATH=RELEASE python tests/released/make_fixtures.py
"""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
from ceda_core.derivations import GroupCount, LatentFeature
from components.state import opened

import ceda_core as ceda
from ceda_core.cohort.derived import freeze_groups
from ceda_core.report.reproduce import Origin, SavedRecipe

HERE, RELEASE = Path(__file__).parent, Path(ceda.__file__).parents[1]
SAVED = HERE / "saved"
DATA = SAVED / "visits.csv"


def simulate(n=160):
    """Three visits for each of `n` invented patients, in a European dialect under a title."""
    rng = np.random.default_rng(0)
    age, marker = rng.integers(40, 90, n), rng.lognormal(0, 0.6, n).round(2)
    smoking = rng.choice(["never", "former", "current"], n)
    risk = (age - 65) / 10 + 2 * np.log(marker) + 2.5 * (smoking == "current") - 1
    ill = risk + rng.logistic(size=n) > 0
    days, entry = rng.integers(30, 900, n), rng.integers(0, 700, n)

    def date(day):
        return (pd.Timestamp("2015-01-01") + pd.to_timedelta(day, "D")).strftime("%d/%m/%Y")

    patients = pd.DataFrame(
        {
            "patient": [f"P{k:03}" for k in range(n)],
            "age": age,
            "marker": np.where(rng.random(n) < 0.05, -5, marker),
            "smoking": smoking,
            "site": rng.integers(1, 5, n),
            "sex": rng.choice(["F", "M"], n),
            "ill": np.where(ill, "Yes", "No"),
            "days": days,
            "status": np.where(ill, 2, rng.choice([0, 1], n)),
            "entry": date(entry),
            "death": np.where(ill, date(entry + days), ""),
            "seen": date(entry + days),
            "frail_age": age + np.where(ill, 1.5, 2.5),
        }
    )
    visits = [
        patients.assign(
            visit_age=age + k,
            weight=rng.normal(75 + 6 * ill, 9).round(1),
            frail=(ill & (k == 2)).astype(int),
        )
        for k in range(3)
    ]
    text = pd.concat(visits).to_csv(sep=";", decimal=",", index=False, lineterminator="\n")
    DATA.write_text(f"Simulated visits\n{text}", encoding="utf-8")


def write(name, value):
    (SAVED / name).write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")


def described(cohort):
    features = {f.name: [f.label, f.levels, "".join(map(str, f.codes))] for f in cohort.features}
    response = cohort.response
    fields = ("time", "status", "cuts") if hasattr(response, "time") else ("codes",)
    return {
        "rows": cohort.rows.tolist(),
        "features": features,
        "response": {name: np.asarray(getattr(response, name)).tolist() for name in fields},
        "categories": response.categories,
    }


simulate()
unused = ("ill", "days", "status", "entry", "death", "seen", "frail_age", "visit_age", "frail")
base = {
    "reading": {
        "sheet": "Visits",
        "encoding": "utf-8",
        "delimiter": ";",
        "decimal": ",",
        "header_row": 2,
    },
    "columns": {name: {"use": False} for name in unused}
    | {
        "age": {"label": "Age", "cuts": [55, 70], "use": True},
        "marker": {"binning": "gaps", "bins": 3, "missing": [-5]},
        "weight": {"binning": "widths", "bins": 3},
        "site": {"kind": "category", "level_labels": {"1": "North", "2": "North", "3": "South"}},
        "smoking": {"order": ["current"], "level_labels": {"former": "Gave up"}},
        "entry": {"use": False, "kind": "date", "day_first": True},
    },
    "patient_id": "patient",
    "visits": {"time": "visit_age", "keep": "last", "summarise": ["weight"]},
    "response": {"columns": ["ill"], "reference": ["No"]},
}
plain = ceda.Recipe(**base)
table = ceda.read_table(DATA, plain.reading)

from ceda_core.analysis.latent.features import fit_formulas  # noqa: E402

scores, formulas = {}, {}
for name, ranks in (("ranks", True), ("categories", False)):
    found = fit_formulas(ceda.build(table, plain), ranks=ranks).formulas
    formulas[name] = next(
        f for f in found if any(i.kind == "categories" for i in f.inputs) or ranks
    )
    saved = ceda.save_formula(formulas[name], plain)
    write(f"formula-{name}.json", saved.to_json())
    scores[name] = saved.apply(table).to_dict("list")

groups = [(["age", "site"], ["70 or more", "North"]), (["marker"], ["Missing"])]
pin = {"figure": "expansion", "within": {"sex": "F"}, "features": ["age"], "added": ["site"]}
pin |= {"levels": ["under 55"], "shares": True, "order": 2, "clusters": 5, "branches": 3}
onset = {"column": "frail", "values": [1], "at": "frail_age"}
changes = {
    "categories": {
        "filters": [
            {"column": "age", "low": 42, "high": 87},
            {"column": "site", "values": [1, 2, 3]},
            {"column": "entry", "low": "2015-01-20"},
        ],
        "derived": [
            GroupCount(name="Load", groups=freeze_groups(table, plain, groups), cuts=(1, 2)),
            LatentFeature(name="Score", formula=formulas["categories"]),
        ],
        "perspective": ["sex"],
        "subcollection": ["F"],
        "search": {"max_order": 2, "rule": "published", "max_overlap": 0.2, "seed": 3},
        "sharing": {"hide_up_to": 5, "pins": [pin]},
    },
    "competing": {
        "response": {"time": "days", "status": "status", "event": [2], "competing": [1]}
        | {"censored": [0], "cuts": [200, 600], "unit": "days", "event_name": "death"}
    },
    "dates": {
        "response": {"time": "death", "start": "entry", "last_contact": "seen", "unit": "months"}
        | {"horizon": 20, "drop_negative": True}
    },
    "onset": {
        "visits": {"time": "visit_age", "onset": onset},
        "response": {"time": "frail (time to onset)", "status": "frail (onset)", "event": ["Yes"]},
    },
    "fused": {"patient_id": False, "visits": None, "response": {"columns": ["ill", "frail"]}},
}
cohorts = {}
for name, change in changes.items():
    recipe = ceda.Recipe(**base | change)
    saved = SavedRecipe(origin=Origin.of(DATA), columns=tuple(table.columns), recipe=recipe)
    write(f"recipe-{name}.json", saved.to_json())
    write(f"browser-{name}.json", opened("key", recipe))
    cohorts[name] = described(ceda.build(table, recipe))
write("expected.json", {"cohorts": cohorts, "scores": scores})

pages = [RELEASE / "README.md", *sorted(RELEASE.glob("docs/*.md"))]
texts = {page.name: page.read_text("utf-8") for page in pages if page.name != "architecture.md"}
blocks = {name: re.findall(r"```python\n(.*?)```", text, re.S) for name, text in texts.items()}
prose, code = "\n".join(texts.values()), "".join(b for page in blocks.values() for b in page)
names = {*re.findall(r"ceda_core(?:\.\w+)+", prose)}
names |= {f"ceda_core.{name}" for name in re.findall(r"(?<![/\w])ceda\.(\w+)[(`]", prose)}
for module, imported in re.findall(r"from (ceda_core\S*) import (.*)", code):
    names |= {f"{module}.{name}" for name in imported.split(", ")}
figures = texts["python.md"].partition("| Result of |")[2].partition("\n")[2]
names |= {f"ceda_core.plots.{name}" for name in re.findall(r"`(\w+\.\w+)`", figures)}
simulators = texts["demos.md"].partition("## Simulated data")[2]
names |= {f"ceda_core.demos.simulated.{n}" for n in re.findall(r"^\| `(\w+)\(", simulators, re.M)}
examples = {name: "".join(page).splitlines() for name, page in blocks.items() if page}
text = json.dumps({"names": sorted(names), "examples": examples}, indent=1, ensure_ascii=False)
(HERE / "examples.json").write_text(text + "\n", "utf-8")

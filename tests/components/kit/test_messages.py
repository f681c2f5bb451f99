"""What a user is told names no field of the recipe, and counts in plain words."""

import pytest
from dash import Input

import ceda_core as ceda
from ceda_core.demos import DEMOS
from ceda_core.settings import server_settings
from components.kit.live.edits import changed, edit
from components.kit.live.state import opened
from pages.dashboard import create_app
from tests.clinic import clinic


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"search": {"max_overlap": 3}}, "“3” cannot be used here. It should be less than 1."),
        ({"response": {"columns": ["x"]}}, "has no column"),
        ({"sharing": {"hide_up_to": [1, 2]}}, "That choice cannot be used here. It should be a"),
    ],
)
def test_a_refused_edit_is_explained(fields, told, monkeypatch):
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    app = create_app(server_settings(), warm_up=False)
    edit(app, Input("any", "value"))(lambda view, _: changed(view.recipe, **fields))
    state = opened("demo:nhefs", DEMOS["nhefs"].recipe)
    request = {
        "output": [*app.callback_map][-1],
        "inputs": [{"id": "any", "property": "value", "value": 1}],
        "state": [{"id": "state", "property": "data", "value": state}],
        "changedPropIds": ["any.value"],
    }
    sent = app.server.test_client().post("/_dash-update-component", json=request).json["sideUpdate"]
    app.server.extensions["ceda"].close()
    assert sent["proposal"]["data"] == {"key": "demo:nhefs", "refused": True}
    assert told in sent["message"]["children"]
    assert not {"_", "["} & set(sent["message"]["children"])


@pytest.mark.parametrize(
    "response", ["ill", "age", ceda.TimeToEvent(time="days", status="seen", event=[1], cuts=[99])]
)
def test_one_patient_is_not_all_1_patients(response):
    table = clinic(200).assign(ward=["Alone"] + ["East"] * 199)
    others = {"ill": ["days", "seen"], "age": ["days", "seen"]}.get(response, ["ill"])
    cohort = ceda.prepare(table.drop(columns=others), response, ["ward", "smoker"])
    [alone] = [part for part in ceda.split(cohort, ["ward"]).values() if part.n == 1]
    with pytest.raises(ceda.CedaError, match="There is only one patient here"):
        ceda.rank(alone)

"""Where a figure would be wrong, its view gives the reason instead."""

import json

import pytest

import ceda_core as ceda
from ceda_core.demos import DEMOS
from ceda_core.recipe.derivations import LatentFeature
from ceda_core.settings import server_settings
from components.kit.live.edits import changed
from pages.dashboard import create_app
from pages.landscape.settings import DEFAULTS
from tests.views import body_of, request_for

DEMO = DEMOS["breast-cancer"]
KEY = "demo:breast-cancer"


@pytest.fixture
def show(monkeypatch):
    """`show(view, recipe, controls)` gives the body of one of the dashboard's views, as text."""
    monkeypatch.delenv("CEDA_TOKEN", raising=False)
    monkeypatch.setattr("components.kit.live.view.INLINE_SECONDS", 60)
    app = create_app(server_settings(), warm_up=False)

    def show(view, recipe, controls):
        return body_of(app.server.test_client(), request_for(app, view, KEY, recipe, controls))

    yield show
    app.server.extensions["ceda"].close()


def test_a_sub_collection_of_a_derived_feature_has_no_verdict_on_its_formula(show):
    table = DEMO.table()
    weak = table.columns.drop("Diagnosis")[1:2]
    formula = ceda.latent_features(table, "Diagnosis", validate=False, features=weak).formulas[0]
    recipe = changed(DEMO.recipe, derived=(LatentFeature(name="score", formula=formula),))
    side = ceda.build(table, recipe).feature("score").levels[0]
    recipe = changed(recipe, perspective=("score",), subcollection=(side,))
    for view in ("latent-verdict", "latent-checks"):
        body = show(view, recipe, {})
        assert "cannot be validated" in body and "derived from their own response" in body
        assert "AUC" not in body and "Permutation p-value" not in body
    assert "Training weight" in show("latent-list", recipe, {})


def test_a_smaller_branch_has_an_odds_table_only_from_the_same_patients(show):
    recipe = changed(DEMO.recipe, search=changed(DEMO.recipe.search, max_order=1))
    controls = {f"landscape-{name}": value for name, value in DEFAULTS.items()}
    assert "found without them" in show("landscape-odds", recipe, controls)
    controls["landscape-higher"] = "L1L2"
    body = show("landscape-odds", recipe, controls)
    assert "L1L2 has no held-out figures" in body and "landscape-odds-grid" not in body
    body = show("landscape-odds", recipe, controls | {"landscape-fit": "same"})
    assert "also chose the groups" in body and "landscape-odds-grid" in body


def test_only_a_confirmed_number_offers_its_threshold_as_a_cut(show):
    recipe = changed(DEMO.recipe, search=changed(DEMO.recipe.search, max_order=1))
    ranked = ceda.rank(ceda.build(DEMO.table(), recipe), 1).table.groupby("role")["features"]
    assert "Higher values" in show("factors-ranked", recipe, {"factors-order": "1"})
    for role, features in ranked.first().dropna().items():
        rows = [{"key": json.dumps([features])}]
        body = show("factors-curve", recipe, {"factors-grid": rows})
        assert "Smooth curve" in body and ("Cut at" in body) == (role == "major")
        assert ("may be chance" in body) == (role == "chance")

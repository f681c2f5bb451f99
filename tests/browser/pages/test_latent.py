import io
import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from ceda_core.demos import DEMOS

MALIGNANT = {"worst radius": "24.99", "worst smoothness": "0.1238", "mean texture": "17.77"}


def tab(ceda, title):
    ceda.page.get_by_role("tab", name=title, exact=True).click()
    ceda.settle()


def enter(ceda, values):
    for label, value in values.items():
        ceda.page.get_by_label(label, exact=True).fill(value)


def open_page(ceda):
    """The demo's page, without waiting for its validation."""
    ceda.open_demo("breast-cancer")
    ceda.page.locator("#navigation").get_by_role("link", name="Latent features").click()


@pytest.fixture
def demo(ceda):
    open_page(ceda)
    # The first test to come here waits for some 200 refits, on a machine that may be busy.
    expect(ceda.page.locator("#latent-verdict")).to_contain_text("0.005", timeout=300_000)
    ceda.settle()
    return ceda


def test_validation_can_be_cancelled_and_the_formula_stays(new_visitor, start_server):
    # A server of its own, which has not yet cached the validation.
    with start_server(CEDA_THREADS="1") as server:
        ceda = new_visitor(server)
        open_page(ceda)
        verdict = ceda.page.locator("#latent-verdict")
        expect(verdict).to_contain_text("Refitting on shuffled classes", timeout=120_000)
        verdict.get_by_role("button", name="Cancel").click()
        expect(verdict).to_contain_text("Cancelled")
        expect(verdict).to_contain_text("0.985")
        expect(verdict).to_contain_text("not done yet")
        expect(ceda.page.locator("#latent-formula")).to_contain_text("[worst radius] − 16.77")


def test_from_the_demo_to_the_calculator(demo):
    page = demo.page
    verdict = page.locator("#latent-verdict")
    expect(verdict.locator("h2")).to_contain_text("no better than")
    expect(verdict.locator(".tile-value")).to_have_text(["0.985", "0.995", "0.971", "94%", "0.005"])
    expect(page.locator("#latent-formula")).to_contain_text("Add mean texture: weight 0.873")
    page.locator("#latent-grid").get_by_text("y2", exact=True).click()
    expect(page.locator("#latent-formula h2").first).to_have_text("Formula y2")
    tab(demo, "Validation")
    expect(page.locator("#latent-checks-grid")).to_contain_text("Logistic regression")
    tab(demo, "Patients")
    expect(page.locator("#latent-patients")).to_contain_text("18 of 569")

    tab(demo, "Calculator")
    answer = page.locator("#latent-answer")
    expect(answer).to_contain_text("Still to enter")
    enter(demo, MALIGNANT)
    expect(answer).to_contain_text("Diagnosis: Malignant")
    enter(demo, {"worst radius": "11.0", "worst smoothness": "0.10"})
    expect(answer).to_contain_text("Diagnosis: Benign")
    expect(answer).not_to_contain_text("outside")
    enter(demo, {"mean texture": "80"})
    expect(answer).to_contain_text("mean texture is outside the training range (9.71 to 39.28)")


def test_a_saved_formula_scores_patients_who_have_no_outcome(demo, tmp_path):
    page, table = demo.page, DEMOS["breast-cancer"].table()
    _, saved = demo.download(page.get_by_role("button", name="Save formula"))
    assert json.loads(saved)["version"] == 1
    (tmp_path / "y1.json").write_bytes(saved)
    (tmp_path / "other.json").write_text("{}")
    table.to_csv(tmp_path / "known.csv", index=False)
    table[list(MALIGNANT)].head(40).to_csv(tmp_path / "new.csv", index=False)
    tab(demo, "Calculator")
    page.locator("#latent-second input").set_input_files(tmp_path / "known.csv")
    expect(page.locator("#latent-applied")).to_contain_text("no new patient is left")
    others = table.assign(**{name: table[name] * 1.01 for name in MALIGNANT})
    pd.concat([table.head(50), others]).to_csv(tmp_path / "others.csv", index=False)
    page.locator("#latent-second input").set_input_files(tmp_path / "others.csv")
    for text in ("569 patients of known class", "Left out 50 of"):
        expect(page.locator("#latent-applied")).to_contain_text(text)

    demo.upload(tmp_path / "new.csv")
    demo.go("Latent features")
    tab(demo, "Calculator")
    page.locator("#latent-open input").set_input_files(tmp_path / "other.json")
    expect(demo.message).to_contain_text("not a saved formula")
    page.locator("#latent-open input").set_input_files(tmp_path / "y1.json")
    enter(demo, MALIGNANT)
    expect(page.locator("#latent-answer")).to_contain_text("Diagnosis: Malignant")
    page.locator("#latent-second input").set_input_files(tmp_path / "new.csv")
    _, scored = demo.download(page.locator("#latent-applied-csv"))
    sides = pd.read_csv(io.BytesIO(scored))["side"].str.removeprefix("Diagnosis: ")
    assert (sides == table["Diagnosis"].head(40)).mean() > 0.9
    demo.press("Close it")
    expect(page.locator("#latent-form")).to_contain_text("no formula here yet")


def test_a_formula_joins_the_cohort_and_leaves_it(demo):
    demo.page.get_by_role("button", name="Add as a feature").click()
    expect(demo.page.locator("#latent-formula")).to_contain_text("In the cohort: Formula y1")
    assert "0.005" in demo.page.locator("#latent-verdict").inner_text()
    demo.press("Use as the perspective")
    recipe = demo.state["recipe"]
    assert (len(recipe["derived"]), recipe["perspective"]) == (1, ["Formula y1"])
    demo.page.locator("#latent-formula").get_by_role("button", name="Remove").click()
    demo.settle()
    recipe = demo.state["recipe"]
    assert (recipe["derived"], recipe["perspective"]) == ([], [])


def test_a_formula_is_copied_where_the_browser_offers_no_clipboard(ceda):
    open_page(ceda)
    ceda.page.evaluate(
        """() => {
          Object.defineProperty(navigator, "clipboard", { value: undefined });
          addEventListener("copy", () => (window.copied = String(getSelection())));
        }"""
    )
    ceda.page.get_by_text("Copy as a spreadsheet formula").first.click()
    ceda.page.locator(".latent-copy").first.click()
    expect(ceda.message).to_contain_text("Formula copied.")
    assert ceda.page.evaluate("copied") == ceda.page.locator(".latent-cell code").first.inner_text()

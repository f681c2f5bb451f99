import io
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.clinic import clinic

TABLE = clinic().drop(columns=["days", "seen"])


@pytest.fixture
def saved(tmp_path):
    def save(table, name="clinic.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def open_landscape(ceda, path):
    ceda.upload(path)
    ceda.choose_response("ill")
    ceda.go("Risk landscape")
    return ceda.page


def point(ceda, across, down):
    area = ceda.page.locator("#landscape-figure .nsewdrag[data-subplot=xy]")
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def click(ceda, across, down):
    spot = point(ceda, across, down)
    ceda.point_at(*spot)
    expect(ceda.page.locator("#landscape-figure .hovertext")).to_be_visible()
    ceda.page.mouse.click(*spot)
    ceda.settle()


def drag(ceda, top, bottom):
    mouse = ceda.page.mouse
    mouse.move(*point(ceda, 0.3, top))
    mouse.down()
    mouse.move(*point(ceda, 0.3, bottom), steps=4)
    mouse.up()
    ceda.settle()


def section(ceda, title):
    ceda.page.get_by_role("tab", name=title).click()
    ceda.settle()


def pick(ceda, label, option):
    ceda.page.get_by_role("textbox", name=label, exact=True).click()
    ceda.page.get_by_role("option", name=option, exact=True).click()
    ceda.settle()


def downloaded(ceda, name):
    _, content = ceda.download(ceda.page.get_by_role("button", name=name))
    return pd.read_csv(io.BytesIO(content))


def test_from_a_click_on_the_heatmap_to_a_patient_and_the_download(ceda, saved):
    page = open_landscape(ceda, saved(TABLE))
    bar, panel = page.locator("#landscape-bar"), page.locator("#landscape-patient")
    page.locator("#landscape-cluster-list").get_by_text("C", exact=True).click()
    expect(bar).to_contain_text("patients of cluster C: expect")
    ceda.press("Clear")
    expect(bar).to_have_count(0)
    page.locator("#landscape-cluster-list").get_by_text("C", exact=True).click()
    expect(bar).to_contain_text("patients of cluster C: expect")

    click(ceda, 0.03, 0.01)
    expect(bar).to_contain_text("of cluster A in branch L1L2")
    ceda.point_at(*point(ceda, 0.03, 0.01))
    hover = page.locator("#landscape-figure .hovertext")
    expect(hover).to_contain_text(re.compile(r"Higher risk, branch L1L2.+: .+% of this band"))
    size, risk = re.match(r"(\d+) patients.*Observed ([\d.]+)%", bar.inner_text()).groups()
    rows = TABLE.set_index("patient_id").loc[downloaded(ceda, "Download patient-level")["patient"]]
    assert (len(rows), round(100 * (rows["ill"] == "Yes").mean(), 1)) == (int(size), float(risk))

    drag(ceda, 0.5, 0.585)
    expect(page.locator("#landscape-overview")).to_contain_text("Each row is one patient")
    click(ceda, 0.5, 0.5)
    expect(bar).to_contain_text("Outcome")
    name = re.match(r"P0-\d+", bar.inner_text())[0]
    own = TABLE.set_index("patient_id").loc[name]
    expect(panel.get_by_role("heading", name=name)).to_be_visible()
    expect(panel).to_contain_text(f"smoker: {own['smoker']}; diabetes: {own['diabetes']}")
    expect(panel).to_contain_text(re.compile(r"\d+ of 100\s*95% interval \d+% to \d+%"))
    assert downloaded(ceda, "Download patient-level")[
        ["patient", "outcome"]
    ].to_numpy().tolist() == [[name, own["ill"]]]

    page.get_by_label("Patient ID").fill("nobody")
    ceda.press("Look up")
    expect(panel).to_contain_text("No patient here has the ID 'nobody'")
    page.get_by_label("Patient ID").fill("P0-0007")
    page.keyboard.press("Enter")
    expect(panel.get_by_role("heading", name="P0-0007")).to_be_visible()
    page.get_by_text("Or type a new patient's values").click()
    pick(ceda, "smoker", "Yes")
    expect(panel).to_contain_text("more depend on values not given")
    page.get_by_role("textbox", name="age", exact=True).fill("84")
    expect(panel).to_contain_text(re.compile(r"age: \d+ or more; smoker: Yes"))
    expect(panel).to_contain_text(re.compile(r"[5-8]\d of 100\s*95% interval"))
    ceda.press("Show in the picture")
    expect(bar).to_contain_text("The new patient would lie here")
    expect(bar).not_to_contain_text("P0-")
    ceda.press("Show all")
    expect(bar).to_have_count(0)


def test_a_synthesised_variable_becomes_a_perspective_without_tests_and_is_removed(ceda, saved):
    page = open_landscape(ceda, saved(TABLE))
    section(ceda, "Odds table")
    expect(page.locator("#landscape-odds")).to_contain_text("found without them")
    odds = downloaded(ceda, "Download CSV")
    # The last row gives together the cells whose events are hidden.
    cells, hidden = odds["n"][:-1], pd.to_numeric(odds["events"][:-1], errors="coerce").isna()
    assert (cells.sum(), cells[hidden].sum()) == (len(TABLE), odds["n"].iloc[-1])
    ceda.press("Use as the perspective")
    ceda.choose_subcollection("Higher-risk groups in L1 (derived): 0")
    expect(page.locator("#landscape")).to_contain_text("derived from their own response")
    ceda.press("Remove")
    recipe = ceda.state["recipe"]
    assert (recipe["derived"], recipe["perspective"]) == ([], [])
    expect(page.locator("#landscape-overview")).to_contain_text("1,500 patients and")


def test_a_second_file_is_checked_while_the_first_stays_open(ceda, saved):
    page = open_landscape(ceda, saved(TABLE))
    key, held = ceda.state["key"], page.locator("#landscape-held")
    section(ceda, "Does it hold?")
    expect(held).to_contain_text("Found in 1,050 patients, tried on 450")
    pick(ceda, "New patients", "A second file")
    second = clinic(900, seed=1).drop(columns="smoker")
    second.loc[:9, "diabetes"] = "Borderline"
    upload = page.locator("#landscape-second input[type=file]")
    upload.set_input_files(saved(second.drop(columns="ill"), "no-outcome.csv"))
    expect(held).to_contain_text("has no column ill")
    upload.set_input_files(saved(second, "second.csv"))
    for text in ("tried on 900", "lacks smoker", "the first file lacks: Borderline"):
        expect(held).to_contain_text(text)
    upload.set_input_files(saved(pd.concat([TABLE[:200], clinic(900, seed=1)]), "overlap.csv"))
    for text in ("Left out 200 of the second file's 1,100 patients", "tried on 900"):
        expect(held).to_contain_text(text)
    upload.set_input_files(saved(TABLE[:700], "part.csv"))
    expect(held).to_contain_text("no new patient is left")
    assert ceda.state["key"] == key


def test_no_group_and_a_single_group_are_explained(ceda, saved):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": rng.choice(list("ABCDEFGHIJKL"), 600)})
    luck = rng.random(600)
    page = open_landscape(ceda, saved(table.assign(ill=luck < 0.3), "noise.csv"))
    expect(page.locator("#landscape")).to_contain_text("more than chance would explain")
    open_landscape(ceda, saved(table.assign(ill=luck < np.where(table["site"] == "A", 0.8, 0.3))))
    expect(page.locator("#landscape")).to_contain_text("Only one group was confirmed")
    page.locator("#landscape-cluster-list").get_by_text("A", exact=True).click()
    page.locator("#landscape-members").get_by_role("gridcell").first.click()
    expect(page.locator("#landscape-patient")).to_contain_text("▲ 1, ▼ 0")

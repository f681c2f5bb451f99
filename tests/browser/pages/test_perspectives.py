import io

import pandas as pd
import pytest
from playwright.sync_api import expect


def open_tab(ceda, title):
    ceda.page.get_by_role("tab", name=title).click()
    ceda.settle()


def test_brfss_follows_two_features_along_age_in_poor_health(ceda, data_dir):
    page = ceda.page
    ceda.upload(data_dir / "brfss2015.csv.gz")
    ceda.go("Perspectives")
    ceda.press("Use the built-in recipe")
    expect(page.locator(".subcollection")).to_have_count(20)
    young = page.locator(".subcollection", has_text="General health: Poor; Age: 18 to 49")
    expect(young).to_contain_text("1,776 patients · 404 events")
    expect(young).to_contain_text("(H) 0.76")
    expect(young).to_contain_text("Factors: High blood pressure")

    ceda.press("Poor")
    expect(page.locator("input#perspectives-row")).to_have_value("General health: Poor, along Age")
    open_tab(ceda, "Two features together")
    ceda.select("perspectives-second", "Difficulty walking")
    ceda.select("perspectives-first", "High blood pressure")
    panels = page.get_by_role("figure", name="Interaction panels")
    for age in ("18 to 49", "50 to 64", "65 to 74", "75 or older"):
        expect(panels).to_contain_text(f"General health: Poor; Age: {age}")
    expect(panels).to_contain_text("High blood pressure adds to")

    _, content = ceda.download(page.locator("#perspectives-panels-csv"))
    saved = pd.read_csv(io.BytesIO(content))
    table = pd.read_csv(data_dir / "brfss2015.csv.gz").query("GenHlth == 5")
    ill = (table["Stroke"] + table["HeartDiseaseorAttack"]) > 0
    cells = ill.groupby(
        [pd.cut(table["Age"], [0, 6, 9, 11, 13]), table["HighBP"], table["DiffWalk"]]
    )
    assert list(saved["n"]) == list(cells.size()) and list(saved["events"]) == list(cells.sum())
    assert saved["extra"][:4].str.contains("DiffWalk").all()
    assert set(saved["extra"][12:]) == {"HighBP"}

    open_tab(ceda, "Side by side")
    young.click()
    expect(ceda.summary).to_contain_text("1,776 patients")


def test_suggestions_lead_until_a_perspective_is_chosen(ceda):
    page = ceda.page
    ceda.open_demo("nhefs")
    ceda.go("Perspectives")
    ceda.choose_perspective()
    expect(page.get_by_role("tab")).to_have_count(0)
    page.locator("#page .suggestion").first.click()
    ceda.settle()
    assert ceda.state["recipe"]["perspective"]
    for title, text in {
        "Factors in each": "Major factors in each",
        "One feature's effect": "Direct test on the hazard scale",
        "Two features together": "Which adds to which?",
        "Compare perspectives": "information beyond",
    }.items():
        open_tab(ceda, title)
        expect(page.locator("#page")).to_contain_text(text)


def test_the_header_suggests_perspectives(ceda):
    ceda.open_demo("nhanes")
    ceda.press("Suggest")
    pair = ceda.page.locator(".suggestion-menu .suggestion", has_text="×").first
    pair.click()
    ceda.settle()
    assert len(ceda.state["recipe"]["perspective"]) == 2
    expect(pair).to_be_hidden()


def test_a_link_a_cell_and_a_key_each_open_a_pair(ceda):
    page = ceda.page
    ceda.open_demo("nhefs")
    ceda.go("Factors")
    open_tab(ceda, "Among the features")
    dialog = page.get_by_role("dialog")

    def close_pair():
        expect(dialog.get_by_role("figure")).to_contain_text("%")
        pair = set(dialog.locator("h3").inner_text().split(" and "))
        page.keyboard.press("Escape")
        expect(dialog).to_be_hidden()
        return pair

    def click(target, across, down):
        target.evaluate("node => node.scrollIntoView({block: 'center'})")
        box = target.bounding_box()
        point = box["x"] + across * box["width"], box["y"] + down * box["height"]
        ceda.point_at(*point)
        expect(page.locator(".hovertext")).to_contain_text("MCE")
        page.mouse.click(*point)

    page.locator("#associations-grid .ag-cell").first.press("Enter")
    closest = close_pair()
    assert closest == {"Age in 1971", "Years of smoking"}
    click(page.locator("#associations-links .point").nth(3), 0.5, 0.5)
    assert close_pair() == closest
    names = page.locator("#associations-cells .ytick text").all_text_contents()
    for _ in range(2):
        click(page.locator("#associations-cells .nsewdrag"), 0.5 / len(names), 1.5 / len(names))
        assert close_pair() == set(names[:2])

    page.get_by_role("slider").press("Home")
    expect(page.locator("#associations-network")).to_contain_text("MCE of 0.5 or less")


def test_azpro_leads_to_its_funnel_plot(ceda, data_dir, tmp_path):
    page = ceda.page
    ceda.upload(data_dir / "azpro.csv")
    ceda.choose_response("los")
    ceda.go("Findings")
    ceda.press("Answer")
    page.locator("#setup").get_by_label("Yes, named in hospital").check()
    ceda.press("Accept")
    ceda.go("Perspectives")
    open_tab(ceda, "Sites and years")
    funnel = page.get_by_role("figure", name="Funnel plot by hospital")
    expect(funnel.locator(".scatterlayer .point")).to_have_count(17)
    expect(page.locator("#page")).to_contain_text("times as much as chance would explain")
    page.screenshot(path=tmp_path / "funnel.png", full_page=True)

    _, content = ceda.download(page.locator("#sites-funnel-csv"))
    means = pd.read_csv(data_dir / "azpro.csv").groupby("hospital")["los"].mean()
    assert list(pd.read_csv(io.BytesIO(content))["observed"]) == pytest.approx(list(means))
    page.locator("#sites-findings-grid .ag-cell", has_text="admit: 1, against 0").click()
    expect(page.get_by_role("figure", name="admit: 1, against 0")).to_contain_text("All together")
    page.screenshot(path=tmp_path / "followed.png")

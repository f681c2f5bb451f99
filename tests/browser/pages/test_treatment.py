"""From a trial's file to its forest plot."""

from playwright.sync_api import expect


def test_colon_goes_from_its_file_to_a_downloaded_forest_plot(ceda, data_dir, tmp_path):
    page, content = ceda.page, ceda.page.locator("#page")
    ceda.upload(data_dir / "colon.csv")
    ceda.toggle("response", "status")
    expect(page.locator("#navigation").get_by_role("link", name="Treatment")).to_be_hidden()
    expect(page.locator("#setup-offer")).to_contain_text("This may be a trial")
    ceda.press("Answer")
    page.get_by_label("Yes, randomised to rx").check()
    ceda.press("Accept")
    ceda.go("Findings")
    first = content.locator(".finding-card").first
    expect(first).to_contain_text("Lev+5FU lowered the risk")
    expect(first).to_contain_text("Hazard ratio 0.69 (0.55 to 0.87), p = 0.002")
    expect(content).to_contain_text("No group is confirmed in which the effect differs")
    page.screenshot(path=tmp_path / "findings.png")

    ceda.go("Treatment")
    expect(content.get_by_role("figure", name="Curves by arm")).to_be_visible()
    page.locator("#treatment-prespecified").click()
    page.get_by_role("option", name="node4").click()
    page.keyboard.press("Escape")
    ceda.settle()
    page.get_by_role("tab", name="Forest plot").click()
    ceda.settle()
    page.screenshot(path=tmp_path / "forest.png", full_page=True)
    figure = content.get_by_role("figure", name="Forest plot, Lev+5FU against Obs")
    name, svg = ceda.download(figure.get_by_role("button", name="SVG"))
    assert name.endswith(".svg")
    for words in ("0.69 (0.55 to 0.87)", "0.52 (0.37 to 0.74)", "NOT PRESPECIFIED", "node4"):
        assert words in svg.decode()
    _, table = ceda.download(page.locator("#treatment-forest-csv"))
    assert "p_adjusted" in table.decode() and "hidden" in table.decode()

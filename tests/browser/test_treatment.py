"""From a trial's file to its forest plot."""

from playwright.sync_api import expect


def test_colon_goes_from_its_file_to_a_downloaded_forest_plot(ceda, data_dir):
    page = ceda.page
    ceda.upload(data_dir / "colon.csv")
    ceda.choose_response("status")
    expect(page.locator("#navigation").get_by_role("link", name="Treatment")).to_be_hidden()
    page.pause()

"""Adjust for, in the header: every page holds the covariates equal."""

from playwright.sync_api import expect


def groups_csv(ceda):
    ceda.go("Groups")
    return ceda.download(ceda.page.locator("#groups-csv"))[1].decode()


def test_widowed_leaves_the_findings_once_age_and_sex_are_held_equal(ceda, data_dir, tmp_path):
    ceda.upload(data_dir / "nhanes_adults.csv.gz")
    ceda.choose_response("Diabetes")
    assert "Widowed" in groups_csv(ceda)
    for covariate in "Age", "Gender":
        ceda.toggle("adjust", covariate)
    adjusted = groups_csv(ceda)
    assert "BMI" in adjusted
    assert "Widowed" not in adjusted
    ceda.page.screenshot(path=tmp_path / "groups.png")
    ceda.go("Findings")
    expect(ceda.page.locator("#page")).to_contain_text("Age and Gender")
    expect(ceda.page.locator("#page")).not_to_contain_text("Widowed")
    ceda.page.screenshot(path=tmp_path / "findings.png", full_page=True)
    ceda.reload()
    assert ceda.state["recipe"]["adjust"] == ["Age", "Gender"]


def test_a_time_to_event_is_adjusted_on_every_page(ceda, data_dir, tmp_path):
    ceda.upload(data_dir / "heart_failure.csv")
    ceda.choose_response("DEATH_EVENT")
    ceda.toggle("adjust", "age")
    for title in "Findings", "Factors", "Groups", "Survival", "Report":
        ceda.go(title)
        ceda.page.screenshot(path=tmp_path / f"{title}.png", full_page=True)
        expect(ceda.page.locator("#page")).to_contain_text("djusted")

"""What a file's cells leave open is asked before any finding, and what was assumed is listed."""

from playwright.sync_api import expect


def test_implausible_codes_hold_the_findings_back(ceda, case_file, tmp_path):
    ceda.upload(case_file("implausible_codes.csv"))
    ceda.toggle("response", "died")
    setup = ceda.page.locator("#setup")
    expect(setup).to_contain_text("Do 7 and 9 (4 rows) mean missing?")
    ceda.page.screenshot(path=tmp_path / "codes.png")
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("80 patients20 events")
    assert ceda.state["recipe"]["columns"]["cholesterol"]["missing"] == ["0"]


def test_a_unit_is_asked_for_beside_a_time_to_event(ceda, case_file, tmp_path):
    lines = case_file("unit_on_a_few.csv").read_text().splitlines()
    times = ["time", *(str(10 + at * 37 % 400) for at in range(80))]
    (file := tmp_path / "ward.csv").write_text(
        "\n".join(map(",".join, zip(lines, times, strict=True)))
    )
    ceda.upload(file)
    ceda.toggle("response", "died")
    expect(ceda.page.locator("#setup")).to_contain_text("In which unit are the 70 numbers")
    ceda.page.screenshot(path=tmp_path / "unit.png")
    ceda.press("Accept")
    assert ceda.state["recipe"]["columns"]["age"]["unit"] == "years"
    assert ceda.state["recipe"]["response"]["time"] == "time"


def test_the_data_page_tells_of_hidden_rows_and_opens_unusual_layouts(ceda, case_file, tmp_path):
    ceda.upload(case_file("hidden_rows.xlsx"))
    expect(ceda.page.locator("#data-flow")).to_contain_text("with 20 that the sheet hides")

    rows = "".join(f"{at},{40 + at % 30},{'FM'[at % 2]},\n" for at in range(1, 61))
    form = ceda.page.get_by_role("form")
    (file := tmp_path / "bare.csv").write_text(rows)
    ceda.upload(file)
    form.get_by_label("Names in row").fill("0")
    ceda.press("Read it this way")
    assumed = ceda.page.locator("#data-assumptions")
    expect(assumed).to_contain_text("no row of names")
    expect(assumed).to_contain_text("Column 1: Left out.")
    assumed.scroll_into_view_if_needed()
    ceda.page.screenshot(path=tmp_path / "bare.png")

    file.write_text("a,b,c\n" + rows)
    ceda.upload(file)
    form.get_by_label("First value of each row").select_option("true")
    ceda.press("Read it this way")
    expect(assumed).to_contain_text("starts with a name of its own")

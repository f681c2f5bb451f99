"""A file that could be read in two ways is asked about, beside the open analysis."""

import pandas as pd
from playwright.sync_api import expect


def answer(ceda, field, **option):
    ceda.page.get_by_role("form").get_by_label(field).select_option(**option)
    ceda.press("Read it this way")


def test_the_decimal_mark_is_asked_for_and_remembered(ceda, server, tmp_path):
    file = tmp_path / "doses.tsv"
    rows = (f"{'1,250' if i % 2 else '950'}\t{'Yes' if i % 3 else 'No'}\n" for i in range(60))
    file.write_text("dose\till\n" + "".join(rows))
    ceda.open_demo("nhefs")
    ceda.upload(file)
    question = ceda.page.get_by_role("form")
    expect(question).to_contain_text("1,250 could be a decimal")
    expect(ceda.summary).to_contain_text("1,629 patients")
    stored = [path for path in server.temp.rglob("*") if path.is_file()]
    assert file.read_bytes() not in [path.read_bytes() for path in stored]

    answer(ceda, "Decimal mark", value=",")
    expect(question).to_be_hidden()
    expect(ceda.page.locator(".data-columns")).to_contain_text("1.25")
    ceda.choose_response("ill")

    # The same file again is asked about again, and that costs neither it nor its choices.
    ceda.upload(file)
    ceda.press("Cancel")
    ceda.reload()
    expect(ceda.summary).to_contain_text("60 patients40 events")
    ceda.upload(file)
    answer(ceda, "Decimal mark", value=",")
    expect(ceda.summary).to_contain_text("60 patients40 events")


def test_another_sheet_can_be_chosen_when_the_likeliest_is_refused(ceda, tmp_path):
    file = tmp_path / "study.xlsx"
    with pd.ExcelWriter(file) as book:
        nameless = pd.DataFrame([[i + 0.5, i * 2.5, i % 7, i % 3] for i in range(200)])
        nameless.to_excel(book, sheet_name="Raw", header=False, index=False)
        patients = pd.DataFrame({"sex": ["F", "M"] * 20, "ill": ["Yes", "No", "No", "No"] * 10})
        patients.to_excel(book, sheet_name="<b>Patients", index=False)
    ceda.upload(file)
    expect(ceda.page.get_by_role("form")).to_contain_text("where the column names should be")
    ceda.press("Read it this way")
    expect(ceda.page.get_by_role("form")).to_be_visible()
    answer(ceda, "Sheet", label="<b>Patients")
    expect(ceda.summary).to_contain_text("40 rows2 columns")

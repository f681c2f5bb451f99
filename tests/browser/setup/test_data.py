import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect


@pytest.fixture
def clinic(tmp_path):
    """A simulated export with the usual faults."""
    rng = np.random.default_rng(0)
    n = 120
    table = pd.DataFrame(
        {
            "patient_id": [f"P{at}" for at in range(n)],
            "age": [999, *(30 + at % 50 for at in range(1, n))],
            "pulse": [99, *rng.integers(55, 90, n - 1)],
            "pain": ["None", "mild", "Mild", "Mild", "Severe", "Moderate"] * 20,
            "<b>µ.g</b>": ["=1+1", "<img src=x>"] * 60,
            "seen": ["03/09/2018", "04/10/2018"] * 60,
            "died": [None, None, *rng.choice(["Yes", "No"], n - 2)],
        }
    )
    table.to_csv(tmp_path / "clinic.csv", index=False)
    return tmp_path / "clinic.csv"


def row(ceda, name):
    header = ceda.page.get_by_role("rowheader").filter(has_text=name)
    return ceda.page.locator(".data-columns tr").filter(has=header)


def field(ceda, label):
    return ceda.page.get_by_label(label, exact=True).and_(ceda.page.locator("input"))


def enter(ceda, label, text):
    field(ceda, label).fill(text)
    field(ceda, label).press("Enter")
    ceda.settle()


def pick(ceda, label, *options):
    field(ceda, label).click()
    for option in options:
        ceda.page.get_by_role("option", name=option, exact=True).click()
    field(ceda, label).blur()
    ceda.settle()


def flow(ceda):
    return ceda.page.locator("#data-flow tr")


def test_the_review_shows_what_was_assumed_and_takes_answers(ceda, clinic):
    page = ceda.page
    expect(page.locator("#data-demos")).to_be_visible()
    expect(page.locator("#data-review")).to_be_hidden()
    ceda.upload(clinic)
    expect(page.locator("#data-demos")).to_be_hidden()
    expect(page.locator("#data-assumptions")).to_contain_text("999 (1 row) is read as missing")
    expect(row(ceda, "patient_id")).to_contain_text("Identifies the patient")
    expect(row(ceda, "pain").locator(".level")).to_have_text(["None", "Mild", "Moderate", "Severe"])
    expect(row(ceda, "<b>µ.g</b>").locator(".level")).to_have_text(["<img src=x>", "=1+1"])
    expect(page.locator("#data-rows")).to_contain_text("03/09/2018")

    ceda.press("Month first")
    expect(row(ceda, "seen")).to_contain_text("2018-03-09 to 2018-04-10")
    ceda.press("It means missing")
    assert ceda.state["recipe"]["columns"]["pulse"]["missing"] == ["99"]
    ceda.choose_response("died")
    expect(page.locator("#data-questions")).to_contain_text("Ready to explore, with 4 features")
    expect(flow(ceda)).to_have_text(["120Rows read", "−2died is missing", "118Patients analysed"])

    ceda.press("Leave out <b>µ.g</b>")
    ceda.press("Put back seen")
    ceda.reload()
    expect(row(ceda, "<b>µ.g</b>")).to_contain_text("Left out")
    expect(row(ceda, "seen")).to_contain_text("Feature")


def test_a_column_is_edited_and_every_edit_can_be_undone(ceda, clinic):
    result = ceda.page.locator("#data-result")
    ceda.upload(clinic)
    ceda.press("Edit pain")
    enter(ceda, "Name", "Pain at rest")
    enter(ceda, "Name of level Moderate", "Severe")
    expect(result).to_have_text("None (20) · Mild (60) · Severe (40)")
    ceda.press("Move Mild up")
    expect(result).to_have_text("Mild (60) · None (20) · Severe (40)")
    enter(ceda, "Values that mean missing", "none")
    expect(result).to_have_text("Mild (60) · Severe (40) · Missing (20)")
    for _ in range(3):
        ceda.page.get_by_role("dialog").get_by_role("button", name="Undo").click()
        ceda.settle()
    expect(result).to_have_text("None (20) · Mild (60) · Moderate (20) · Severe (20)")
    ceda.press("Close")
    expect(row(ceda, "Pain at rest")).to_be_visible()

    ceda.press("Edit age")
    pick(ceda, "Method", "Equal widths")
    expect(field(ceda, "Cut points")).to_have_value("42, 55, 67")
    enter(ceda, "Cut points", "65, 40")
    typed = "under 40 (29) · 40 to 64 (60) · 65 or more (30) · Missing (1)"
    expect(result).to_have_text(typed)
    enter(ceda, "Cut points", "forty")
    expect(ceda.message).to_contain_text("not a list of cut points")
    expect(result).to_have_text(typed)
    pick(ceda, "Type", "Free text")
    expect(row(ceda, "age")).to_contain_text("Left out")
    ceda.press("Reset this column")
    expect(field(ceda, "Method")).to_have_value("Equal numbers of patients")


def test_filters_are_added_and_removed(ceda, clinic):
    ceda.upload(clinic)
    ceda.press("Add a filter")
    pick(ceda, "Column", "age")
    field(ceda, "From").fill("500")
    ceda.press("Keep these patients")
    expect(ceda.message).to_contain_text("No patients are left")
    field(ceda, "From").fill("65")
    ceda.press("Keep these patients")
    expect(flow(ceda).last).to_have_text("30Patients analysed")
    ceda.press("Add a filter")
    pick(ceda, "Column", "pain")
    pick(ceda, "Values to keep", "Mild")
    ceda.press("Keep these patients")
    ceda.press("Remove the filter: age is at least 65")
    expect(flow(ceda).last).to_have_text("60Patients analysed")


def test_another_sheet_can_be_chosen(ceda, data_dir):
    ceda.upload(data_dir / "formats" / "datasets.xlsx")
    pick(ceda, "Sheet", "mtcars")
    ceda.choose_response("am")
    expect(flow(ceda).last).to_have_text("32Patients analysed")
    pick(ceda, "Sheet", "chickwts")
    expect(flow(ceda).last).to_have_text("71Patients analysed")
    expect(row(ceda, "feed")).to_be_visible()


def test_a_wide_table_is_paged_and_searched(ceda, tmp_path):
    values = np.random.default_rng(0).integers(0, 3, (30, 2000))
    pd.DataFrame(values).add_prefix("gene").to_csv(tmp_path / "wide.csv", index=False)
    ceda.upload(tmp_path / "wide.csv")
    ceda.press("80")
    expect(ceda.page.locator(".data-pages")).to_contain_text("1,976 to 2,000 of 2,000 columns")
    field(ceda, "Find a column").fill("GENE1234")
    expect(ceda.page.locator(".data-columns tbody th")).to_have_text(["gene1234"])
    expect(ceda.page.locator("#data-rows .ag-header-cell")).to_have_text(["gene1234"])


def test_paquid_becomes_a_time_to_dementia_cohort(ceda, data_dir):
    path = data_dir / "paquid_long.csv"
    ceda.upload(path)
    expect(ceda.page.locator("#data-questions")).to_contain_text("2,250 rows, 500 patients")
    ceda.press("Choose the visit")
    expect(field(ceda, "Visit date, time or age")).to_have_value("age")
    pick(ceda, "Add the mean and standard deviation of", "MMSE")
    pick(ceda, "Event column", "dem")
    ceda.press("Apply")
    expect(ceda.message).to_contain_text("name the column with its exact time")
    pick(ceda, "Exact age or date of the event", "agedem")
    ceda.press("Apply")
    expect(ceda.page.locator("#findings-overall")).to_contain_text("the risk of dem by")
    ceda.go("Data")

    first = pd.read_csv(path).sort_values("age").groupby("ID").head(1)
    free = first[(first["dem"] == 0) | (first["agedem"] > first["age"])]
    expect(flow(ceda).last).to_have_text(f"{len(free)}Patients analysed")
    expect(ceda.summary).to_contain_text(f"{len(free)} patients")
    expect(row(ceda, "dem (onset)")).to_contain_text("Response")
    expect(row(ceda, "MMSE (mean over visits)")).to_contain_text("A summary over follow-up")
    ceda.page.locator("#data-shown").get_by_text("Features").click()
    features = ["MMSE", "BVRT", "IST", "HIER", "CESD", "age", "age_init", "CEP", "male"]
    expect(ceda.page.locator(".data-columns tbody th")).to_have_text(features)


def test_bracketed_numbers_are_asked_about_and_take_either_answer(ceda, tmp_path):
    ages = ["(45)", "(60)", *(str(30 + i % 50) for i in range(198))]
    (path := tmp_path / "ages.csv").write_text(
        "age,ill\n" + "".join(f"{age},{i % 2}\n" for i, age in enumerate(ages))
    )
    ceda.upload(path)
    overview, row = ceda.page.locator("#data-overview"), ceda.page.get_by_role("row", name="age")
    for answer, missing in ("They are negative", 0), ("They mean missing", 1):
        expect(overview).to_contain_text("stand for negative numbers?")
        ceda.press(answer)
        expect(overview).not_to_contain_text("stand for negative numbers?")
        expect(row.get_by_text("2 (1%)")).to_have_count(missing)
        ceda.press("Undo")

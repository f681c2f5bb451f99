"""What is out of sight waits, and is there by the time that anyone could want it."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def reader(ceda):
    ceda.sees_everything = False
    ceda.open_demo("nhanes")
    return ceda


@pytest.mark.parametrize("sign", ["scroll", "key", "click"])
def test_the_rest_of_a_page_follows_any_sign_of_interest(reader, sign):
    page = reader.page
    # Tall enough for the ranking to start in sight, with its detail below.
    page.set_viewport_size({"width": 1280, "height": 960})
    reader.go("Factors")
    expect(page.locator("#factors-grid .ag-row-selected")).to_contain_text("Age")
    expect(page.locator("#factors-table")).to_have_count(0)
    if sign == "scroll":
        page.mouse.wheel(0, 20)
    elif sign == "key":
        page.keyboard.press("Control")
    else:
        page.get_by_role("heading", name="Major factors").click()
    for figure in ("heatmap", "dots", "null"):
        expect(page.locator(f"#factors-{figure} .main-svg").first).to_be_attached()
    expect(page.locator(".undrawn")).to_have_count(0)


def test_a_larger_window_draws_what_it_shows(reader):
    reader.go("Groups")
    expect(reader.page.locator("#groups-forest .main-svg").first).to_be_visible()
    expect(reader.page.locator("#groups-grid")).to_have_count(0)
    reader.page.set_viewport_size({"width": 1280, "height": 2500})
    expect(reader.page.locator("#groups-grid .ag-row")).to_have_count(10)
    expect(reader.page.locator("#groups-overlap .main-svg").first).to_be_visible()
    reader.page.set_viewport_size({"width": 1280, "height": 3200})
    expect(reader.page.locator("#groups-all")).to_contain_text("Where chance reaches")
    for level in range(2):
        reader.page.locator("#groups-top summary").nth(level).click()
    expect(reader.page.locator("#groups-top details li").first).to_be_visible()


def test_a_figure_that_was_never_in_sight_can_be_saved(reader):
    reader.go("Findings")
    expect(reader.page.locator("#findings-forest")).to_have_count(0)
    _, content = reader.download(reader.page.get_by_role("button", name="SVG"))
    assert b"All these patients: 8.4%" in content


def test_a_link_to_evidence_opens_a_section_that_was_not_yet_added(reader):
    reader.go("Findings")
    reader.page.get_by_role("link", name="The held-out check").click()
    expect(reader.page.locator("#landscape-shown")).to_be_in_viewport()


def test_rows_hold_their_wrapped_text_in_sorted_order(ceda):
    ceda.open_demo("nhanes")
    ceda.go("Groups")
    grid = ceda.page.locator("#groups-grid")
    grid.get_by_text("Events", exact=True).click()
    expect(grid.locator("[aria-sort=ascending]")).to_be_visible()
    ceda.settle()
    rows = grid.locator(".ag-row").evaluate_all(
        """rows => rows.map((row) => ({
          ...row.getBoundingClientRect().toJSON(),
          events: Number(row.querySelector("[col-id=c4]").textContent),
          cut: [...row.children].some((cell) => cell.scrollHeight > cell.clientHeight),
        })).sort((a, b) => a.top - b.top)"""
    )
    assert [row["events"] for row in rows] == sorted(row["events"] for row in rows)
    assert [row["top"] for row in rows[1:]] == pytest.approx([row["bottom"] for row in rows[:-1]])
    assert len({row["height"] for row in rows}) > 1 and not any(row["cut"] for row in rows)


def test_a_picker_drops_a_feature_that_has_gone(ceda):
    ceda.open_demo("nhanes")
    ceda.go("Factors")
    picker = ceda.page.get_by_role("textbox", name="Only sets with this feature")
    picker.click()
    ceda.page.get_by_role("option", name="Age", exact=True).click()
    expect(ceda.page.locator("#factors-grid .ag-row")).to_have_count(1)
    ceda.choose_subcollection("Age: 65 or more")
    expect(picker).to_have_value("")
    expect(ceda.page.locator("#factors-grid .ag-row")).to_have_count(10)

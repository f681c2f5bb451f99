"""A tab keeps every choice, and nothing of a patient's is written down."""

import json

from playwright.sync_api import expect


def open_section(ceda, title):
    ceda.page.get_by_role("tab", name=title, exact=True).click()
    ceda.settle()


def test_a_typed_patient_outlasts_a_section_and_is_never_stored(ceda):
    page = ceda.page
    ceda.open_demo("nhanes")
    ceda.go("Risk landscape")
    open_section(ceda, "One patient")
    page.locator("#landscape-id").fill("987654321")
    page.get_by_text("Or type a new patient's values").click()
    fields = page.locator(".landscape-form .mantine-NumberInput-input")
    fields.first.fill("61.375")
    patient = page.locator("#landscape-patient")
    expect(patient).to_contain_text("Their groups")
    ceda.settle()
    shown = patient.locator("p.muted").first.inner_text()

    open_section(ceda, "Stability")
    open_section(ceda, "One patient")
    expect(patient.locator("p.muted").first).to_have_text(shown)
    page.get_by_text("Or type a new patient's values").click()
    expect(fields.first).to_have_value("61.375")
    fields.last.fill("30")
    expect(patient.locator("p.muted").first).to_contain_text(f"{shown}; ")

    ceda.reload()
    stored = json.dumps(page.evaluate("[{...sessionStorage}, {...localStorage}, location.href]"))
    assert "One-patient" in stored and "61.375" not in stored and "987654321" not in stored
    expect(patient).to_be_empty()


def test_panels_follow_the_group_and_the_header_and_evidence_drops_old_filters(ceda):
    page = ceda.page
    ceda.open_demo("nhanes")
    ceda.go("Groups")
    page.locator("#groups-order").get_by_text("2 conditions").click()
    ceda.settle()
    row = page.locator("#groups-grid .ag-cell:first-child").filter(has_not_text="Age").last
    row.click()
    conditions = row.inner_text().split(" + ")
    open_section(ceda, "Interaction panels")
    for id, condition in zip(("first", "second"), conditions, strict=True):
        assert page.locator(f"#interactions-{id}").input_value() in condition
    for part in ("Age: 65 or more", "Age: under 50"):
        ceda.choose_subcollection(part)
        expect(page.locator("#interactions-row")).to_have_value(f"Only {part}")
        expect(page.locator("#interactions-risks h3")).to_have_text(part)

    ceda.go("Findings")
    link = page.get_by_role("link", name="Every confirmed group")
    with page.context.expect_page() as opened:
        link.click(button="middle")
    link.click()
    for tab in (page, opened.value):
        expect(tab.get_by_role("tab", selected=True)).to_have_text("Confirmed groups")
        expect(tab.locator("#groups-order label[data-active]")).to_have_text("All")
        expect(tab.locator("#subcollection")).to_have_value("Age: under 50")
        assert "#" not in tab.url


def test_two_tabs_keep_their_own_recipes_after_the_server_has_lost_their_file(ceda, tmp_path):
    file = tmp_path / "ward.csv"
    rows = (
        f"{'ab'[k % 2]},{['No', 'Yes'][k % 3 == 0]},{['No', 'Yes'][k % 5 == 0]}" for k in range(90)
    )
    file.write_text("\n".join(["site,fell,died", *rows]))
    ceda.upload(file)
    ceda.choose_response("fell")
    other = ceda.new_tab()
    other.choose_response("died")
    recipes = [tab.state["recipe"] for tab in (ceda, other)]
    assert recipes[0] != recipes[1]
    # As in a restart, the file goes and the browser is not told.
    ceda.page.evaluate("fetch('/api/remove', {method: 'POST'})")
    for tab in (ceda, other):
        tab.reload()
        expect(tab.summary).to_contain_text("This file is no longer open")
    ceda.upload(file)
    other.upload(file)
    for tab, recipe in zip((ceda, other), recipes, strict=True):
        tab.reload()
        assert tab.state["recipe"] == recipe


def test_a_dot_of_the_expansion_opens_its_group(ceda):
    page, group = ceda.page, ceda.page.locator("#factors-group")
    ceda.open_demo("nhefs")
    ceda.go("Factors")
    expect(group).to_have_text("Click a dot to open its group.")
    dot = page.locator("#factors-dots .scatterlayer .trace:has(.textpoint)").last.locator(".point")
    dot.last.scroll_into_view_if_needed()
    box = dot.last.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    ceda.point_at(*spot)
    name, patients, *_ = page.locator("#factors-dots .hovertext .line").all_text_contents()
    page.mouse.click(*spot)
    ceda.settle()
    expect(group).to_be_in_viewport()
    shown = group.locator("h3").inner_text()
    assert name.partition(": ")[2] in shown
    expect(group.locator(".tile-value").first).to_have_text(patients.split()[0])
    ceda.reload()
    expect(group.locator("h3")).to_have_text(shown)

    group.get_by_role("link", name="Show among the confirmed groups").click()
    ceda.settle()
    expect(page.locator("#groups-grid .ag-row-selected .ag-cell").first).to_have_text(shown)
    expect(page.locator("#groups-grid .ag-row-selected")).to_be_in_viewport()
    page.go_back()
    ceda.settle()
    page.locator("#factors-grid .ag-row:not(.ag-row-selected) .ag-cell").first.click()
    expect(group).to_have_text("Click a dot to open its group.")

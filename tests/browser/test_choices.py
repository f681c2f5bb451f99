"""A tab keeps every choice, and nothing of a patient's is written down."""

import json

import pytest
from playwright.sync_api import expect

from ceda_core.demos import DEMOS
from pages import PAGES

DEMO = "nhefs"

SHOWN = """() => {
  const read = (part, value) =>
    [...document.querySelectorAll(`#page ${part}`)].map((each) => [each.id, value(each)]);
  const texts = (root, part) => [...root.querySelectorAll(part)].map((each) => each.textContent);
  const plain = ":not([id^='{'], [id^=mantine], #landscape-id)";
  return Object.fromEntries([
    ...read(".mantine-SegmentedControl-root[id]", (each) => each.querySelector(":checked").value),
    ...read(".mantine-Switch-input[id]", (each) => each.checked),
    ...read(`.mantine-Select-input[id]:not([id^='{'])`, (each) => each.value),
    ...read(`.mantine-TextInput-input${plain}`, (each) => each.value),
    ...read(`.mantine-NumberInput-input${plain}`, (each) => each.value),
    ...read(".mantine-MultiSelect-inputField[id]", (each) => each.parentNode.textContent),
    ...read(".mantine-Slider-root[id]", (each) => each.querySelector("[role=slider]").ariaValueNow),
    ...read(".grid[id]", (each) => [
      texts(each, "[aria-sort=ascending] .ag-header-cell-text"),
      window.dash_component_api.getLayout("control-roles").props.data.followed.includes(each.id) &&
        texts(each, ".ag-row-selected .ag-cell")[0],
    ]),
  ]);
}"""


def open_section(ceda, title):
    ceda.page.get_by_role("tab", name=title, exact=True).click()
    ceda.settle()


def pick(ceda, id, option):
    ceda.page.locator(f"input#{id}").click()
    ceda.page.get_by_role("option", name=option, exact=True).click()
    ceda.settle()


def change(ceda, id, followed):
    """Give a control another value, as a user would. False if it has none."""
    page, control = ceda.page, ceda.page.locator(f"#{id}")
    kind = control.get_attribute("class")
    if not control.is_enabled():
        return False
    if "SegmentedControl" in kind:
        control.locator("label:not([data-active])").first.click()
    elif "Switch" in kind:
        control.press("Space")
    elif "Slider" in kind:
        control.get_by_role("slider").press("ArrowRight")
    elif "Select" in kind:
        entries = page.get_by_role("listbox")
        expect(entries).to_have_count(0)
        control.press("ArrowDown")
        entries.wait_for()
        others = entries.get_by_role("option", selected=False)
        if offers := others.count() > 0:
            others.first.click()
        page.keyboard.press("Escape")
        return offers
    elif "grid" in kind:
        control.locator(".ag-header-cell").first.press("Enter")
        if id in followed and control.locator(".ag-row .ag-cell").count():
            control.locator(".ag-row .ag-cell:first-child").last.click()
    else:
        control.fill("1")
        control.blur()
        page.wait_for_timeout(250)
    return True


def change_all(ceda, done):
    """Each control once, those that another brings with it too. The recipe's are left to others."""
    roles = ceda.page.evaluate("dash_component_api.getLayout('control-roles').props.data")
    while ids := [
        id for id in ceda.page.evaluate(SHOWN) if id not in done and id not in roles["recipe"]
    ]:
        done[ids[0]] = change(ceda, ids[0], roles["followed"])
        ceda.settle()


@pytest.mark.slow
def test_every_control_outlasts_a_section_a_page_and_a_reload(ceda):
    page, done, seen = ceda.page, {}, {}
    ceda.open_demo(DEMO)
    ceda.go("Groups")
    pick(ceda, "groups-search-order", "Pairs")
    for title in [each.title for each in PAGES if each.visible(DEMOS[DEMO].recipe)]:
        ceda.go(title)
        for section in page.locator(".sections").get_by_role("tab").all_inner_texts() or [None]:
            before = len(done)
            if section:
                open_section(ceda, section)
            change_all(ceda, done)
            if len(done) > before:
                seen.setdefault(title, {})[section] = page.evaluate(SHOWN)
        if title in seen and section and section not in seen[title]:
            open_section(ceda, list(seen[title])[-1])
    assert sum(done.values()) > 40

    # Each page is met at the section where it was left, and its others follow a change of section.
    for turn in (reversed, list):
        for title, sections in seen.items():
            ceda.go(title)
            for at, section in enumerate(turn(sections)):
                if at:
                    open_section(ceda, section)
                assert page.evaluate(SHOWN) == sections[section], (title, section)
        ceda.reload()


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


def test_two_tabs_keep_their_own_recipes_for_a_file_that_is_sent_again(ceda, tmp_path):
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
    for tab, recipe in zip((ceda, other), recipes, strict=True):
        tab.upload(file)
        assert tab.state["recipe"] == recipe

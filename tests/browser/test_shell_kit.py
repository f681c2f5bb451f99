"""Live views, grids, graphs and downloads, on the page that kit_app.py adds."""

import pytest
from playwright.sync_api import expect


def view(name):
    return lambda callback: {name: 0} in [part["id"] for part in callback["inputs"][2:3]]


def edit_of(control):
    return lambda callback: callback["changedPropIds"] == [f"{control}.value"]


def release(kit, route):
    with kit.page.expect_response(lambda answer: answer.request == route.request) as answer:
        route.continue_()
    return answer.value.text()


@pytest.fixture(scope="module")
def kit_server(start_server):
    with start_server("--token", "sesame", script="tests/browser/kit_app.py") as server:
        yield server


@pytest.fixture
def kit(new_visitor, kit_server):
    visitor = new_visitor(kit_server)
    visitor.open_demo("nhanes")
    visitor.go("Kit")
    return visitor


def run_for(kit, seconds):
    kit.page.locator("#seconds").get_by_text(seconds, exact=True).click()


def test_a_page_says_once_what_it_is_missing(new_visitor, kit_server):
    ceda = new_visitor(kit_server)
    ceda.go("Kit")
    expect(ceda.page.locator("main .empty h2")).to_have_text(["No data yet"])
    ceda.open_demo("nhanes")
    ceda.choose_response()
    expect(ceda.page.locator("main .empty h2")).to_have_text(["No response yet"])
    ceda.press("Undo")
    expect(ceda.page.locator("#slow")).to_contain_text("patients after 0 s")


def test_a_slow_view_shows_a_preview_once_then_its_result(kit):
    answers = []
    kit.page.on("response", lambda answer: answers.append(answer))
    run_for(kit, "2")
    expect(kit.page.locator("#slow-body")).to_have_text("A first look")
    expect(kit.page.locator("#slow-status")).to_contain_text("Counting")
    expect(kit.page.locator("#slow")).to_have_text("5247 patients after 2 s")
    assert sum("A first look" in a.text() for a in answers if a.status == 200) == 1


def test_cancel_retry_and_a_newer_choice(kit):
    run_for(kit, "600")
    expect(kit.page.locator("#final-body")).to_be_hidden()
    kit.press("Cancel")
    expect(kit.page.locator("#slow-status, #final-status")).to_contain_text(["Cancelled"] * 2)
    expect(kit.page.locator("#final-body")).to_be_empty()
    kit.page.get_by_role("button", name="Retry").first.click()
    expect(kit.page.locator("#slow-status, #final-status")).to_contain_text(["Counting"] * 2)
    run_for(kit, "0")
    kit.settle()
    expect(kit.page.locator("#slow")).to_have_text("5247 patients after 0 s")


def test_a_late_answer_does_not_replace_a_newer_one(kit):
    held = kit.withhold(view("slow"))
    run_for(kit, "600")
    late = held()
    run_for(kit, "0")
    kit.settle()
    release(kit, late)
    kit.settle()
    expect(kit.page.locator("#slow")).to_have_text("5247 patients after 0 s")


def choose(kit, picker, label):
    if not kit.page.get_by_role("listbox").count():
        kit.page.locator(f"input#{picker}").press("ArrowDown")
    kit.page.get_by_role("listbox").get_by_text(label, exact=True).click()


def test_a_view_of_an_earlier_revision_does_not_put_a_control_back(kit):
    kit.choose_perspective()
    header = kit.withhold(view("header"))
    choose(kit, "perspective", "Age")
    stale, edit = header(), kit.withhold(edit_of("perspective"))
    choose(kit, "perspective", "Sex")
    overtaken = edit()
    release(kit, stale)
    choose(kit, "perspective", "Education")
    kit.settle()
    assert "Sex" in release(kit, overtaken)
    kit.settle()
    pills = kit.page.locator(".mantine-MultiSelect-root:has(#perspective) .mantine-Pill-label")
    expect(pills).to_have_text(["Age", "Sex", "Education"])
    assert len(kit.state["recipe"]["perspective"]) == 3


def test_a_dropped_view_is_asked_for_again_if_the_touch_changed_nothing(kit):
    held = kit.withhold(view("slow"))
    choose(kit, "subcollection", "Age: 65 or more")
    stale = held()
    kit.page.locator("input#response").press("Shift")
    with kit.page.expect_request(lambda request: view("slow")(request.post_data_json)):
        release(kit, stale)
    kit.settle()
    expect(kit.page.locator("#slow")).to_have_text(kit.page.locator("#final").inner_text())
    expect(kit.page.locator("#slow")).not_to_contain_text("5247")


def test_an_edit_that_was_lost_on_its_way_is_sent_again(kit):
    edit = kit.withhold(edit_of("subcollection"))
    choose(kit, "subcollection", "Age: 65 or more")
    edit().abort()
    expect(kit.message).to_contain_text("does not answer")
    kit.settle()
    expect(kit.page.locator("#inner")).to_have_text("Age: 65 or more")
    expect(kit.message).to_be_empty()
    kit.faults[:] = [fault for fault in kit.faults if "net::ERR" not in fault]


def test_a_lost_connection_is_explained_and_the_view_recovers(kit):
    run_for(kit, "600")
    expect(kit.page.locator("#slow-status")).to_contain_text("Counting")
    kit.page.context.set_offline(True)
    expect(kit.message).to_contain_text("does not answer")
    kit.page.context.set_offline(False)
    expect(kit.message).to_be_empty()
    kit.press("Cancel")
    assert all("Console error" in fault for fault in kit.faults)
    kit.faults.clear()


def test_a_grid_formats_sorts_and_selects(kit):
    page = kit.page
    chosen, cells = page.locator(".tile-value"), page.locator(".ag-row[row-index='0'] .ag-cell")
    expect(page.locator(".ag-header-cell-text")).to_have_text(["HbA1c", "Share"])
    expect(cells).to_have_text(["Age", "3.0%"])
    cells.first.click()
    expect(chosen).to_have_text("(('Age',),)")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(chosen).to_have_text("(('Sex',),)")

    page.get_by_text("Share", exact=True).click()
    expect(cells).to_have_text(["=1+1 × <b>x</b>", "not estimable"])
    cells.first.click()
    expect(chosen).to_have_text("(('=1+1', '<b>x</b>'),)")


def test_the_selected_row_and_its_detail_agree_after_a_new_choice(kit):
    page = kit.page
    page.locator(".ag-cell").get_by_text("Sex").click()
    kit.settle()
    kit.choose_subcollection("Age: 65 or more")
    expect(page.locator(".ag-row-selected .ag-cell").first).to_have_text("Sex")
    expect(page.locator(".tile-value")).to_have_text("(('Sex',),)")
    kit.choose_perspective("Sex")
    kit.choose_subcollection("Sex: Male")
    expect(page.locator(".ag-row-selected")).to_have_count(0)
    expect(page.locator(".tile-value")).to_have_text("None")


def test_a_view_inside_another_is_filled_again(kit):
    expect(kit.page.locator("#outer")).to_have_text("0 selected of All patients")
    kit.page.locator(".ag-cell").first.click()
    kit.settle()
    expect(kit.page.locator("#outer")).to_have_text("1 selected of All patients")


def test_downloads(kit):
    button = kit.page.get_by_role("button", name="Download CSV")
    name, content = kit.download(button)
    assert name == "patient-level-sizes-of-things.csv"
    assert content.decode().endswith("'=1+1 × <b>x</b>,\r\n")
    for kind, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        name, content = kit.download(kit.page.get_by_role("button", name=kind))
        assert name == f"Patients-here.{kind.lower()}"
        assert content.startswith(start)
    assert kit.page.locator(".modebar-btn").count() == 3


def test_an_edit_that_arrives_after_a_change_of_data_set_is_dropped(kit):
    edit = kit.withhold(edit_of("subcollection"))
    choose(kit, "subcollection", "Age: 65 or more")
    late = edit()
    kit.page.evaluate("ceda.open('demo:nhefs')")
    opened = kit.state
    assert "65 or more" in release(kit, late)
    kit.settle()
    assert kit.state == opened and opened["key"] == "demo:nhefs"

"""The header bar, uploads and what the browser remembers."""

import signal

import pytest
from playwright.sync_api import expect


@pytest.fixture
def ward(tmp_path):
    """120 patients: 30 died, 40 have state 2, and nobody in the South is male."""
    lines = ["died,state,site,sex,<b>x</b>,country"]
    for i in range(120):
        site, sex = [("North", "F"), ("North", "M"), ("South", "F")][i // 40]
        lines.append(f"{'No' if i % 4 else 'Yes'},{1 if i % 3 else 2},{site},{sex},{i % 5},UK")
    path = tmp_path / "ward µ.csv"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def opened(ceda, ward):
    ceda.upload(ward)
    ceda.choose_response("died")
    return ceda


def uploads(server):
    return set(server.temp.glob("ceda-uploads-*/" + "?" * 32))


def test_the_header_leads_from_a_file_to_a_subcollection(opened):
    page = opened.page
    expect(page.locator("#dataset")).to_have_text("ward µ.csv")
    expect(page.locator("#reference")).to_have_value("No")
    expect(opened.summary).to_contain_text("120 patients30 events")
    expect(opened.summary).to_contain_text("25.0% (95% interval 18.1% to 33.4%)")

    opened.choose_perspective("site", "sex")
    page.locator("#subcollection").click()
    expect(page.get_by_role("listbox").locator(".option-detail")).to_have_text(
        ["120 patients, 30 events", *["40 patients, 10 events"] * 3, "no patients"]
    )
    opened.choose_subcollection("site: North; sex: M")
    expect(opened.summary).to_contain_text("40 patients10 events")

    opened.choose_perspective("<b>x</b>")
    expect(opened.summary).to_contain_text("120 patients")
    assert page.locator("header b").count() == 0


def test_an_unclear_reference_is_asked_for_and_can_be_changed(ceda, ward):
    ceda.upload(ward)
    ceda.choose_response("state")
    setup = ceda.page.locator("#setup")
    expect(setup).to_contain_text("Which value of state means no event?")
    expect(ceda.summary).to_have_text("120 patients")
    setup.get_by_label("1", exact=True).check()
    ceda.press("Accept")
    expect(ceda.summary).to_contain_text("40 events")
    expect(setup).to_have_count(0)
    ceda.choose_reference("2")
    expect(ceda.summary).to_contain_text("80 events")


def test_a_choice_that_cannot_work_is_refused_and_the_analysis_stays(opened):
    before = opened.state
    opened.toggle("response", "country")
    expect(opened.message).to_contain_text("Every patient has the same country")
    expect(opened.page.locator("header .mantine-Pill-label")).to_have_text(["died"])
    assert opened.state == before


def test_a_refused_file_is_explained_and_the_analysis_stays(new_visitor, start_server, ward):
    with start_server(CEDA_MAX_MEGABYTES="1") as server:
        ceda = new_visitor(server)
        ceda.upload(ward)
        ceda.choose_response("died")
        bad = ward.with_name("bad.csv")
        for content, cause in [(b"", "empty"), (b"%PDF-1.7", "PDF"), (bytes(2**20), "1 MB")]:
            bad.write_bytes(content)
            ceda.upload(bad)
            expect(ceda.message).to_contain_text(cause)
            expect(ceda.summary).to_contain_text("120 patients30 events")


def test_quick_choices_all_take_effect(opened):
    opened.page.locator("input#perspective").press("ArrowDown")
    for label in ("site", "sex", "state"):
        opened.page.get_by_role("listbox").get_by_text(label, exact=True).click()
    opened.settle()
    assert opened.state["recipe"]["perspective"] == ["site", "sex", "state"]


def test_a_dropped_file_opens(ceda, ward):
    dropped = ceda.page.evaluate_handle(
        """text => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "dropped.csv"));
          return transfer;
        }""",
        ward.read_text(),
    )
    ceda.page.locator("#upload").dispatch_event("drop", {"dataTransfer": dropped})
    expect(ceda.summary).to_contain_text("120 rows")


def test_undo_reload_and_a_second_tab(opened):
    opened.choose_perspective("site")
    opened.choose_subcollection("site: South")
    second = opened.new_tab()
    expect(second.summary).to_contain_text("40 patients")
    second.choose_subcollection("site: North")

    opened.page.bring_to_front()
    opened.reload()
    expect(opened.summary).to_contain_text("40 patients")
    opened.press("Undo")
    expect(opened.summary).to_contain_text("120 patients")
    opened.press("Undo")
    assert opened.state["recipe"].get("perspective", []) == []
    opened.press("Undo")
    expect(opened.summary).to_contain_text("120 rows")
    expect(opened.page.locator("#undo")).to_be_disabled()
    expect(second.summary).to_contain_text("80 patients")


def test_a_demo_card_leads_to_the_findings_and_back_returns(ceda):
    ceda.page.locator(".demo").first.click()
    ceda.page.wait_for_url("**/findings")
    ceda.settle()
    expect(ceda.summary).to_contain_text("Risk of stroke or heart attack")
    ceda.page.go_back()
    expect(ceda.page.locator("h1")).to_have_text("Data")
    ceda.open_demo("nhefs")
    expect(ceda.page.locator("header .mantine-Pill-label").first).to_contain_text("Time to")
    expect(ceda.page.locator("#undo")).to_be_disabled()


def test_an_upload_can_be_reopened_after_a_demo(opened):
    opened.open_demo("nhanes")
    opened.page.locator("#dataset").click()
    opened.page.get_by_role("menuitem", name="ward µ.csv").click()
    expect(opened.summary).to_contain_text("120 patients30 events")


def test_remove_my_data_empties_the_server_and_every_tab(ceda, server, ward):
    others = uploads(server)
    ceda.upload(ward)
    ceda.choose_response("died")
    assert uploads(server) > others
    second = ceda.new_tab()
    ceda.page.bring_to_front()
    ceda.remove_my_data()
    assert uploads(server) == others
    for tab in (ceda, second):
        expect(tab.page.locator("#dataset")).to_have_text("None open")
        assert "died" not in tab.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    ceda.upload(ward)
    expect(ceda.summary).to_contain_text("choose the response")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_shutdown_deletes_the_file_and_a_new_upload_brings_the_recipe_back(
    new_visitor, start_server, ward, stop
):
    with start_server(ward) as server:
        ceda = new_visitor(server)
        ceda.choose_response("died")
        port = ceda.page.evaluate("location.port")
        ceda.wait_for_libraries()
        assert uploads(server)
        server.process.send_signal(stop)
        assert server.process.wait(60) == 0
    assert list(server.temp.iterdir()) == []
    with start_server("--port", port):
        ceda.reload()
        expect(ceda.summary).to_contain_text("This file is no longer open")
        ceda.upload(ward)
        expect(ceda.summary).to_contain_text("120 patients30 events")


def test_brfss_is_offered_its_recipe(ceda, data_dir):
    ceda.upload(data_dir / "brfss2015.csv.gz")
    ceda.press("Use the built-in recipe")
    ceda.choose_subcollection("General health: Poor; Age: 18 to 49")
    expect(ceda.summary).to_contain_text("1,776 patients404 events")


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768), (768, 1024)])
def test_nothing_is_wider_than_the_screen(ceda, size):
    ceda.page.set_viewport_size({"width": size[0], "height": size[1]})
    ceda.open_demo("nhanes")
    assert ceda.page.evaluate("document.documentElement.scrollWidth") <= size[0]
    for picker in ceda.page.locator(".pickers > div").all():
        expect(picker).to_be_in_viewport(ratio=1)

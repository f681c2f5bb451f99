"""Every control is set, and found unchanged after another section, another page and a reload.

Controls are found on screen. Each that a page's callbacks take must also have been among them, so a
new page or control fails here until it is reached. The data is simulated.
"""

import json
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from dash import Dash
from playwright.sync_api import expect

from ceda_core.recipe import Recipe
from ceda_core.service.web import create_server
from ceda_core.settings import server_settings
from components.shell.header import bar
from pages import PAGES
from tests.browser.controls import change, close_list, matches, shown, words
from tests.clinic import clinic

pytestmark = pytest.mark.slow

DIALOG = "[role=dialog][aria-modal]"
PATIENTS_OWN = "landscape-id", '{"landscape-value":[]}', '{"latent-field":[]}'
"""These are never stored, so a reload empties them."""
TYPED = "987654321", "61.375"
GIVEN = {
    "landscape-id": TYPED[0],
    '{"landscape-value":"age"}': TYPED[1],
    json.dumps({"latent-field": b"age".hex()}): TYPED[1],
    "data-search": "lab",
    "beyond-given": "hospital",
    "data-arm-column": "smoker",
    "treatment-column": "smoker",
    "groups-search-order": "Triples",
    "factors-search-order": "Triples",
    "groups-search-overlap": "0.3",
    "landscape-branches": "6",
    "landscape-clusters": "6",
    "landscape-order": "2 conditions",
    "landscape-source": "A second file",
    "latent-expected": "Expected: outlook",
}
"""Any other control takes whichever other value comes first."""


def patients(n=900, seed=0):
    table, rng = clinic(n, seed), np.random.default_rng(seed + 9)
    return table.assign(
        drug=rng.choice(["Placebo", "Active"], n),
        hospital=rng.choice(["City", "County", "Coast"], n),
        year=rng.choice([2019, 2020], n),
        outlook=rng.integers(40, 160, n),
    )


def widened(table, more):
    """Some controls come only with more than 25 columns."""
    noise = np.random.default_rng(3).integers(0, 2, (more, len(table)))
    return table.assign(**{f"lab {k}": column for k, column in enumerate(noise)})


def recipe(table, **choices):
    """With the set-up's questions answered."""
    ends, usual = ("ill", "days", "seen"), patients(9).columns[1:]
    return Recipe(
        columns={name: {"use": name not in ends} for name in usual if name in table},
        timing={"known": list(table)},
        declined=dict.fromkeys(("trial", "sites", "survey", "case-control"), True),
        search={"max_order": 2},
        **{"response": YES_OR_NO} | choices,
    )


YES_OR_NO = {"columns": ["ill"], "follow_up": False}
TIMED = {"time": "days", "status": "seen", "event": [1], "cuts": [50, 100]}
CHOICES = {
    "Treatment": {"treatment": {"column": "drug", "control": "Placebo"}},
    "Factors": {"perspective": ["ward"]},
    "Perspectives": {"perspective": ["ward", "active"]},
    "Groups": {"perspective": ["ward", "active"]},
    "Risk landscape": {"perspective": ["ward"]},
    "Survival": {"response": TIMED, "perspective": ["ward"]},
    "Latent features": {"response": TIMED},
}


@dataclass(eq=False)
class Place:
    """A section, a dialog behind its `opener`, or another part of the screen."""

    scope: str = "#page"
    given: dict = field(default_factory=dict)
    """Values by id or pattern. None leaves a control to another place."""
    section: str | None = None
    opener: str | None = None
    submit: str | None = None


class Round:
    """Sets controls, and remembers which."""

    def __init__(self, ceda, folder):
        self.ceda, self.page, self.folder, self.done = ceda, ceda.page, folder, {}
        self.dialog = self.page.locator(DIALOG).filter(visible=True)

    def saved(self, table):
        path = self.folder / f"table-{len(list(self.folder.iterdir()))}.csv"
        table.to_csv(path, index=False)
        return path

    def open(self, table, title, **choices):
        self.ceda.upload(self.saved(table))
        chosen = recipe(table, **choices).model_dump(mode="json")
        with self.ceda.staying():
            self.page.evaluate("s => ceda.consider(s)", self.ceda.state | {"recipe": chosen})
            self.ceda.settle()
        self.ceda.go(title)

    def tabs(self, **state):
        tabs = self.page.locator(".sections > [role=tablist]").get_by_role("tab", **state)
        return tabs.all_inner_texts()

    def enter(self, place):
        if place.section:
            self.page.get_by_role("tab", name=place.section, exact=True).click()
            self.ceda.settle()
        if place.opener:
            self.page.get_by_role("button", name=place.opener).first.click()
            self.dialog.wait_for()
            self.ceda.settle()

    def leave(self, place):
        if place.opener:
            close_list(self.ceda)
            self.page.keyboard.press("Escape")
            self.dialog.wait_for(state="hidden")

    def look(self, place):
        self.enter(place)
        seen = shown(self.ceda, place.scope), words(self.ceda, place.scope)
        self.leave(place)
        return seen

    def set_all(self, scope, given):
        """Each control once, and those that another brings with it. False if there is none."""
        count = sum(self.done.values())
        while True:
            now = shown(self.ceda, scope)
            values = {id: [v for p, v in (GIVEN | given).items() if matches(id, p)] for id in now}
            new = [id for id in now if now[id]["enabled"] and id not in self.done]
            if not (id := next((id for id in new if values[id] != [None]), None)):
                return sum(self.done.values()) > count
            self.done[id] = change(self.ceda, id, now[id]["kind"], *values[id][-1:])
            self.ceda.settle()
            if self.done[id]:
                said = self.ceda.message.inner_text()
                assert shown(self.ceda, scope)[id] != now[id], f"{id} did not change. {said}"
            self.follow_up(id)

    def follow_up(self, id):
        if id == "landscape-source":
            second = self.saved(patients(300, seed=1).replace({"smoker": {"Yes": "Daily"}}))
            self.page.locator("#landscape-second input[type=file]").set_input_files(second)
        elif id == "landscape-cluster-grid":
            self.page.locator(f"#{id} .ag-row .ag-cell").first.click()
        elif matches(id, '{"type":"landscape-value"}'):
            self.ceda.press("Use these values")
        else:
            return
        self.ceda.settle()

    def fill(self, place):
        """Set its controls. Returns what they show, or None if it has no new ones."""
        self.enter(place)
        chosen = shown(self.ceda, place.scope) if self.set_all(place.scope, place.given) else None
        if not place.submit:
            self.leave(place)
            return chosen
        with self.ceda.staying():
            self.ceda.press(place.submit)
            assert not self.ceda.message.inner_text()
            self.dialog.wait_for(state="hidden")
        return chosen

    def check(self, *places):
        ceda, title = self.ceda, self.page.locator("h1").inner_text()
        chosen = {place: values for place in places if (values := self.fill(place))}
        before = {place: self.look(place) for place in chosen}
        for place, (controls, _) in before.items():
            assert controls == chosen[place], f"{place.section}, after other sections"
        state = ceda.state

        for trip in ("another page", "a reload"):
            section = self.tabs(selected=True)
            if trip == "a reload":
                ceda.reload()
            else:
                ceda.go("Findings" if title == "Data" else "Data")
                ceda.go(title)
            assert (ceda.state, self.tabs(selected=True)) == (state, section)
            for place, (controls, said) in before.items():
                own = [id for id in controls if any(matches(id, each) for each in PATIENTS_OWN)]
                seen, where = self.look(place), f"{place.section}, after {trip}"
                if own and trip == "a reload":
                    emptied = {id: controls[id] | {"value": ""} for id in own}
                    # The patient's tables go with their values.
                    rest = {id: it for id, it in controls.items() if it["kind"] != "grid"}
                    assert seen[0] == rest | emptied, where
                else:
                    assert seen == (controls, said), where
        stored = self.page.evaluate("[{...sessionStorage}, {...localStorage}, location.href]")
        assert not [text for text in TYPED if text in json.dumps(stored)]

    def assert_all_were_set(self, register):
        app = Dash()
        with create_server(server_settings()).app_context():
            register(app)
        taken = {
            control["id"]
            for callback in app.callback_map.values()
            for control in callback["inputs"] + callback["state"]
            if control["property"] in ("value", "checked", "selectedRows")
        }
        done = [id for id, changed in self.done.items() if changed]
        missed = [each for each in taken if not any(matches(id, each) for id in done)]
        assert not [each for each in missed if not each.endswith("-sections")]


@pytest.fixture
def round_(ceda, tmp_path):
    return Round(ceda, tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if p.title != "Data"], ids=lambda p: p.title)
def test_a_page(round_, page):
    table = widened(patients(), 18 * (page.title == "Factors"))
    if page.title == "Groups":  # Code-IDs need categories that fix the outcome.
        table.loc[(table["hospital"] == "Coast") & (table["smoker"] == "No"), "ill"] = "No"
    round_.open(table, page.title, **CHOICES.get(page.title, {}))
    round_.check(*(Place(section=title) for title in round_.tabs() or [None]))
    round_.assert_all_were_set(page.register)


def dated(table):
    """The follow-up as dates, and a status in words that say nothing."""
    start, seen = pd.Timestamp("2020-01-15"), table["seen"] == 1
    end = start + pd.to_timedelta(table["days"].round() + 1, "D")
    return table.drop(columns=["days", "seen"]).assign(
        entered=start - pd.to_timedelta(table.index % 3, "D"),
        happened=end.where(seen),
        contact=end,
        state=np.where(seen, "p", "q"),
    )


def test_the_header(round_):
    round_.open(dated(patients()), "Data")
    fields = {
        "time": "happened",
        "status": "state",
        "unit": "days",
        "start": "entered",
        "last_contact": "contact",
        "cuts": "30; 60",
        "horizon": "90",
    }
    given = {json.dumps({"name": name}): value for name, value in fields.items()}
    given |= {'{"value":"p"}': "Event", '{"value":"q"}': "Censored"}
    round_.check(Place(DIALOG, given, opener="Time to event…", submit="Apply"))
    round_.open(patients(), "Groups")
    pickers = {"response": "diabetes", "adjust": "smoker", "perspective": "ward"}
    round_.check(Place(".pickers", pickers))
    round_.assert_all_were_set(bar.register)


def test_the_data_page(round_):
    table = patients(300)
    round_.open(widened(table, 30), "Data")
    reading = '{"type":"data-reading"}'
    round_.check(Place(given={reading: None, "data-shown": "Features"}))

    round_.open(table.assign(born=[f"{k % 12 + 1}/{k % 11 + 1}/2020" for k in table.index]), "Data")
    # A filter's form opens empty each time. The filter is in the recipe, and listed on the page.
    ends = {"data-filter-low": "35", "data-filter-high": "80"}
    for column in ("age", "ward"):
        round_.done.pop("data-filter-column", None)
        given = ends | {"data-filter-column": column}
        round_.fill(Place(DIALOG, given, opener="Add a filter", submit="Keep these patients"))
    others = {'{"field":"label"}': None, '{"field":"kind"}': None}
    bins = {'{"field":"cuts"}': "40, 60", '{"field":"missing"}': "31"}
    round_.check(
        Place(DIALOG, others | bins, opener="Edit age"),
        Place(DIALOG, others, opener="Edit born"),
        Place(DIALOG, {'{"field":"label"}': "year of entry"}, opener="Edit year"),
    )
    expect(round_.page.locator(".data-chip")).to_have_count(2)

    later = table.assign(age=table["age"] + 2, stroke=table["ill"].map({"Yes": "b", "No": "a"}))
    visits = pd.concat([table.assign(stroke="a"), later]).rename(columns={"patient_id": "chart"})
    round_.open(
        visits.assign(slot=visits["age"], when=visits["age"] - 0.5),
        "Data",
        response=None,
        patient_id=False,
    )
    fields = {"id": "chart", "time": "slot", "keep": "First visit", "summarise": "outlook"}
    fields |= {"onset": "stroke", "values": "b", "at": "when"}
    given = {f"data-visits-{name}": value for name, value in fields.items()}
    round_.check(Place(DIALOG, given, opener="Visits", submit="Apply"))

    (path := round_.folder / "two ways.csv").write_text("a;b;c|d\n" + "e;f;g|h\ni;j;k|l\n" * 20)
    round_.ceda.upload(path)
    separated = {'{"field":"encoding"}': "Western European", '{"field":"delimiter"}': "Bar"}
    round_.check(Place(".data-reading", separated))
    round_.assert_all_were_set(PAGES[0].register)


def test_the_set_up(round_):
    ceda, opener = round_.ceda, round_.page.locator("#setup-open button")
    round_.open(patients(), "Groups")
    opener.click()
    ceda.settle()
    before = shown(ceda, "#setup")
    design = {"weights": "outlook", "strata": "year", "cluster": "age"}
    given = {json.dumps({"name": part.encode().hex()}): name for part, name in design.items()}
    given[json.dumps({"question": b"follow-up".hex()})] = None
    for id, control in before.items():
        for pattern in (each for each in given if matches(id, each)):
            change(ceda, id, control["kind"], given[pattern])
    chosen = {id: now for id, now in shown(ceda, "#setup").items() if now != before[id]}
    assert len(chosen) == len(given)
    ceda.go("Data")
    assert chosen.items() <= shown(ceda, "#setup").items()
    ceda.press("Accept")
    ceda.reload()
    opener.click()
    ceda.settle()
    assert chosen.items() <= shown(ceda, "#setup").items()

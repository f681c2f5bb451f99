"""A reader who takes every count from a report's two files, and solves for a small one.

They know which patients each printed row is about, and so which combinations nobody has. They use
nothing of the code that protects the files.
"""

import html
import json
import re
from base64 import b64decode
from io import BytesIO

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from scipy.linalg import orth
from scipy.optimize import Bounds, LinearConstraint, milp

import ceda_core as ceda
from ceda_core.analysis.landscape.clustering import landscape
from ceda_core.analysis.treatment.pairs import arm_pairs
from ceda_core.analysis.treatment.subgroups import baseline_bands
from ceda_core.columns.steps import steps_of
from ceda_core.responses.times.censoring import loss_response
from ceda_core.responses.times.response import TimeResponse


def small_set(sets, limit=10):
    """The size of a set of 1 to `limit` patients that is a linear combination of `sets`, if any.

    The search is exhaustive. The projection on their span leaves such a set as it is, so for each
    of its patients, `limit` entries of their row add up to 1. An integer program does the rest.
    """
    columns, sizes = np.unique(np.array(sets), axis=1, return_counts=True)
    basis = orth((columns * np.sqrt(sizes)).T, 1e-9) / np.sqrt(sizes)[:, None]
    suspects = (sizes <= limit) & ((basis**2).sum(axis=1) > 1 / limit - 1e-9)
    rows = np.repeat(basis[suspects], sizes[suspects], axis=0)
    while len(rows):
        kept = np.sort(rows @ rows.T)[:, -limit:].clip(0).sum(axis=1) > 1 - 1e-7
        if kept.all():
            break
        rows = rows[kept]
    values, vectors = np.linalg.eigh(rows @ rows.T)
    if not (inside := values > 1 - 1e-7).any():
        return None
    ones = np.ones(len(rows))
    rules = [LinearConstraint(vectors[:, ~inside].T, -1e-6, 1e-6), LinearConstraint(ones, 1, limit)]
    found = milp(ones, constraints=rules, integrality=ones, bounds=Bounds(0, 1))
    assert found.status in (0, 2)
    return round(found.fun) if found.success else None


def _number(text):
    """The patients in a text such as "1,200", "of 41" or "7 events in 41"."""
    return int(re.search(r"\d[\d,]*", str(text).rpartition(" in ")[2])[0].replace(",", ""))


def _lines(hover):
    return [html.unescape(line) for line in re.sub("</?b>", "", hover).split("<br>")]


def _values(data):
    return np.frombuffer(b64decode(data["bdata"]), data["dtype"]) if "bdata" in data else data


SPAN = r"runs from [^(]*\((.*)\) to [^(]*(?:of 100|per 1,000) \((.*?)\)\.(?:\d|at| [A-Z])"
UNCOUNTED = ("network", "associations", "drops", "ranks", "volcano", "latent-stability", "chance")
GROUP_COUNTS = ["Patients with", "Patients", "Events"]
EVENTS_IN = r"([\d,]+) events? in ([\d,]+)"


class Attacker:
    """`sets` has the patients of each printed count, which is checked against them."""

    def __init__(self, table, recipe, report):
        self.whole, self.recipe, self.sets = ceda.build(table, recipe), recipe, []
        self.events = self.whole.response.events
        self.names = {feature.label: feature.name for feature in self.whole.features}
        chosen = dict(zip(recipe.perspective, recipe.subcollection or (), strict=False))
        self.here = self.whole.members(list(chosen), list(chosen.values()))
        self._workbook(pd.read_excel(BytesIO(report.workbook()), None, engine="calamine"))
        page = BeautifulSoup(report.html(), "html.parser")
        self._findings(page)
        pins = [drawn.pin for drawn in report.figures if drawn.figure]
        for pin, plot in zip(pins, json.loads(page.find(id="plots").string), strict=True):
            if pin is None:
                continue  # The flow diagram has the numbers of its table.
            self.here = self.whole.members(list(pin.within), list(pin.within.values()))
            if pin.figure in UNCOUNTED:
                continue
            heatmap = plot["data"][0]["type"] == "heatmap"
            kind = "risks" if pin.figure == "table" and not heatmap else pin.figure
            getattr(self, f"_{kind.replace('-', '_')}")(pin, plot)

    def learn(self, members, count=None, *, risk=False):
        if count != "hidden":
            assert count is None or members.sum() == _number(count)
            self.sets += [members, members & self.events] if risk else [members]

    def rows(self, features, names):
        """The patients of each row of a table. A merged row has those of no other."""
        columns = [self.whole.feature(name) for name in features]
        texts = pd.DataFrame({f.name: np.array(f.levels)[f.codes] for f in columns})
        texts = np.array([" · ".join(row) for row in texts.to_numpy()])
        rows = [self.here & (texts == name) for name in names]
        rest = self.here & ~np.any(rows, axis=0)
        return [row if row.any() else rest for row in rows]

    def group(self, conditions):
        labels, levels = zip(*(each.split(": ", 1) for each in conditions), strict=True)
        return self.here & self.whole.members([self.names[each] for each in labels], levels)

    def _workbook(self, sheets):
        sheets = {name: sheet.astype(object).fillna("") for name, sheet in sheets.items()}
        for step, count in sheets["Patient flow"].to_numpy():
            if "sub-collection" in step or "analysed" in step:
                self.learn(self.here if "analysed" in step else ~self.here, count)
        self._baseline(sheets["Baseline"])
        if "Ratios" in sheets:
            self._table_2(sheets["Ratios"], "up to the horizon" in sheets["About"].to_csv())
        if "Follow-up" in sheets:
            time, horizon = self.whole.response.time, self.whole.response.horizon
            lost = (self.whole.response.status == 0) & (time < horizon)
            self.learn(self.here & lost, sheets["Follow-up"]["Value"][1])
        self._treatment(sheets)
        told = []
        if "Risk by level" in sheets:
            for label, block in sheets["Risk by level"].astype(str).groupby("Feature"):
                rows = self.rows([self.names[each] for each in label.split(" · ")], block["Level"])
                told += zip(rows, block["Patients"], block["Events"], strict=True)
        if "Confirmed groups" in sheets:
            for who, *counts in sheets["Confirmed groups"][GROUP_COUNTS].to_numpy():
                told.append((self.group(who.split(" + ")), *counts))
        for row, n, events in told:
            self.learn(row, n)
            self.learn(row & self.events, events)

    def levels(self, label, names):
        """The patients of a feature's rows in Table 1 or 2. None for a number's own row."""
        feature = self.whole.feature(self.names[label])
        unknown = self.here & (np.array(feature.levels)[feature.codes] == "Missing")
        if names[0].startswith(("median (", "mean (", "per ")):
            return [None, unknown][: len(names)]
        return self.rows([feature.name], ["Missing" if n == "Unknown" else n for n in names])

    def _baseline(self, sheet):
        titles = [title.rpartition(" (n = ") for title in sheet if " (n = " in title]
        parts, names = [self.here], [title[0] for title in titles[1:]]
        if "Other patients" in names:
            parts += [self.here & self.events, self.here & ~self.events]
        elif names:
            label = names[0].partition(": ")[0]
            features = [self.names[each] for each in label.split(" · ")]
            parts += self.rows(features, [name.partition(": ")[2] for name in names])
        for part, title in zip(parts, titles, strict=True):
            self.learn(part, title[2])
        for label, block in sheet.astype(str).groupby("Feature"):
            rows = self.levels(label, list(block["Level"]))
            for row, counts in zip(rows, block.to_numpy()[:, 2:], strict=True):
                for part, count in zip(parts, counts, strict=False) if row is not None else ():
                    self.learn(row & part, count)
            # A difference is one more equation about a category's cells.
            if rows[0] is not None and "hidden" in block.to_numpy():
                assert block["Standardised difference"].iloc[0] == "hidden"

    def _table_2(self, sheet, to_horizon):
        events = self.whole.response.likelihood(all_follow_up=not to_horizon).events
        for label, block in sheet.astype(str).groupby("Feature"):
            rows = self.levels(label, list(block["Level"]))
            # A crude ratio and its interval give the counts of its level and of the reference.
            solved = (block["Crude"] != "hidden") & (block["Crude"] != "Reference")
            solved |= (block["Crude"] == "Reference") & solved.any()
            for row, n, hits, known in zip(
                rows, block["Patients"], block["Events"], solved, strict=True
            ):
                row = self.here if row is None else row
                self.learn(row, n)
                self.learn(row & events, hits)
                assert not (known and n == "hidden")

    def sides(self, members, arm, counts):
        """`counts` are the events and patients of an arm, and then of the control."""
        arms = self.whole.study.arms
        for level, events, n in (arm, *counts[:2]), (arms.control, *counts[2:]):
            own = members & self.whole.members([arms.feature.name], [level])
            self.learn(own, n)
            self.learn(own & self.events, events)

    def _treatment(self, sheets):
        if "Treatment effect" not in sheets:
            return
        [(arm, *counts)] = sheets["Treatment effect"].to_numpy()[:, :5]
        self.sides(self.here, arm, counts)
        for label, level, *counts in sheets["Effect by subgroup"].to_numpy()[:, :6]:
            if set(counts) != {"hidden"}:
                self.sides(self.group([f"{label}: {level}"]), arm, counts)
        for who, *counts in sheets["Treatment groups"].to_numpy()[:, :5]:
            self.sides(self.group(who.split(" + ")), arm, counts)

    def _forest_rows(self, plot):
        """The name of each row of a treatment's forest, with its four counts if it has any."""
        names, *sides = (plot["layout"][f"yaxis{k}"]["ticktext"] for k in (3, 4, 5))
        return [
            (_lines(name)[0].strip(), f"{a}/{b}".split("/") if a else None)
            for name, a, b in zip(names, *sides, strict=True)
        ]

    def _subgroups(self, pin, plot):
        for name, counts in self._forest_rows(plot)[1:]:
            if counts is None:
                label = name
            else:
                self.sides(self.group([f"{label}: {name}"]), pin.options["arm"], counts)

    def _treatment_groups(self, pin, plot):
        groups = []
        for name, counts in self._forest_rows(plot)[1:]:
            groups += [([], counts)] if counts else []
            groups[-1][0].append(name.strip().removeprefix("and "))
        for conditions, counts in groups:
            self.sides(self.group(conditions), pin.options["arm"], counts)

    def _bands(self, pin, plot):
        [pair] = arm_pairs(self.whole).pairs
        _, band, names = baseline_bands(pair.cohort, seed=0)
        for name, counts in self._forest_rows(plot)[:-1]:
            members = np.isin(
                self.whole.rows, pair.cohort.rows[band == names.index(name.partition(" (")[0])]
            )
            self.sides(members, pin.options["arm"], counts)

    def cells(self, features, *, risk):
        for levels in ceda.contingency(self.whole, features).rows["levels"]:
            self.learn(self.here & self.whole.members(features, levels), risk=risk)

    def _cross(self, pin, _plot):
        self.cells([*pin.across, *pin.features], risk=pin.figure != "cross")

    _crossed = _effects = _joint = _panels = _noise = _cross

    def _balance(self, _pin, plot):
        for label in plot["layout"]["yaxis"]["ticktext"]:
            if self.whole.feature(self.names[label]).cuts is None:
                self.cells([self.whole.study.arms.feature.name, self.names[label]], risk=False)

    def _funnel(self, _pin, plot):
        for trace in plot["data"]:
            for site, _, n in map(_lines, trace.get("hovertext", ())):
                self.learn(self.group([site]), n, risk=True)

    def _ratios(self, _pin, plot):
        for name in map(html.unescape, plot["layout"]["yaxis"]["ticktext"]):
            label, _, levels = name.partition(": ")
            for level in levels.split(" vs ") * (" vs " in levels):
                self.learn(self.group([f"{label}: {level}"]), risk=True)

    def _sensitivity(self, _pin, plot):
        for trace in plot["data"][::2]:
            self.learn(self.group(_lines(trace["hovertext"][0])[0].split(" + ")), risk=True)

    def _findings(self, page):
        if events := re.search(r"from ([\d,]+) events?", page.main.text):
            self.learn(self.here & self.events, events[1])
        for picture in page.select(".picture:has(li):not(.tone-plain)"):
            who = self.group(each.text for each in picture.select("li"))
            [(events, n)] = re.findall(EVENTS_IN, picture.small.text)
            self.learn(who, n, risk=True)
            self.learn(who & self.events, events)
        for point in page.select("dd"):
            if levels := re.search(SPAN, point.text):
                features = [self.names[n] for n in point.find_previous("dt").text.split(" × ")]
                sizes = re.findall(EVENTS_IN, point.small.text)
                for level, (events, n) in zip(levels.groups(), sizes, strict=True):
                    if not level.startswith("Other levels"):
                        rows = self.rows(features, level.split(" / "))
                        self.learn(np.any(rows, axis=0), n, risk=True)
                        self.learn(np.any(rows, axis=0) & self.events, events)

    def _groups(self, _pin, plot):
        self.learn(self.here & self.events)
        for *conditions, _, observed in map(_lines, plot["data"][0]["hovertext"]):
            [(events, n)] = re.findall(EVENTS_IN, observed)
            self.learn(self.group(conditions), n, risk=True)
            self.learn(self.group(conditions) & self.events, events)

    def _risks(self, pin, plot):
        names, sizes, _ = zip(*map(_lines, plot["data"][0]["hovertext"]), strict=True)
        for row, n in zip(self.rows(pin.features, names), sizes, strict=True):
            self.learn(row, n, risk=True)

    def _table(self, pin, plot):
        hovers = [list(map(_lines, row)) for row in plot["data"][0]["hovertext"]]
        rows = [*self.rows(pin.features, [row[0][0] for row in hovers[:-1]]), self.here]
        seen, timed = self.whole.response.observed, isinstance(self.whole.response, TimeResponse)
        for row, cells, n in zip(rows, hovers, plot["data"][1]["text"], strict=True):
            self.learn(row, n, risk=True)
            for at, (_, _, count) in enumerate(cells):
                self.learn(row & (seen.codes == at), None if timed else count)

    def _expansion(self, _pin, plot):
        for trace in plot["data"]:
            for who, n, *_ in map(_lines, trace.get("hovertext", ())):
                self.learn(self.group(who.split(" + ")), n, risk=True)

    def _reliability(self, pin, _plot):
        self.learn(self.here & self.whole.members(pin.features, pin.levels), risk=True)

    def _landscape(self, pin, plot):
        cohort = self.whole.take(np.flatnonzero(self.here))
        cohort = cohort.without(pin.within)
        options = pin.model_dump(include={"order", "clusters", "branches"})
        land = landscape(cohort, **options, **self.recipe.search.model_dump())
        clusters = land.clusters.set_index("cluster")
        for name, risk, n, *events in map(_lines, plot["layout"]["xaxis"]["ticktext"]):
            rows = cohort.rows[land.order[clusters["start"][name] : clusters["stop"][name]]]
            self.learn(np.isin(self.whole.rows, rows), n, risk=risk != "hidden")
            for count in events:
                self.learn(np.isin(self.whole.rows, rows) & self.events, count)

    def _curves(self, pin, plot):
        lines = [trace for trace in plot["data"] if "name" in trace]
        numbers = [trace for trace in plot["data"] if trace["mode"] == "text"]
        rows, time = [self.here], self.whole.response.time
        if pin.levels:
            inside = self.whole.members(pin.features, pin.levels)
            rows = [self.here & inside, self.here & ~inside]
        elif pin.features:
            names = [html.unescape(line["name"]).split(": ", 1)[1] for line in lines]
            rows = self.rows(pin.features, names)
        for row, line, at_risk in zip(rows, lines, numbers, strict=True):
            for until in _values(line["x"])[1:]:
                self.learn(row & self.events & (time <= until))
            for since, count in zip(_values(at_risk["x"]), at_risk["text"], strict=True):
                self.learn(row & (time >= since), "hidden" if count == "–" else count)

    def bars(self, members, values, trace, *, shares=False, right=False):
        """A histogram tells how many lie below each edge at which its height changes."""
        middles, heights = (np.array(_values(trace[letter])) for letter in "xy")
        below = np.cumsum(np.abs(heights)) * (members.sum() if shares else 1)
        bar = np.digitize(values, (middles[1:] + middles[:-1]) / 2, right)
        assert not {"customdata", "hovertext"} & set(trace)
        for at in np.flatnonzero(np.diff(heights, append=np.inf)):
            self.learn(members & (bar <= at), round(below[at]))

    def _times(self, _pin, plot):
        response = self.whole.response
        for trace in plot["data"]:
            title = plot["layout"][trace["yaxis"].replace("y", "yaxis")]["title"]["text"]
            status = ["Censored", "Event", "Competing event"].index(_lines(title)[0])
            self.bars(self.here & (response.status == status), response.time, trace, right=True)

    def _overlap(self, _pin, plot):
        [pair] = arm_pairs(self.whole).pairs
        chance, compared = np.zeros(self.whole.n), np.isin(self.whole.rows, pair.cohort.rows)
        chance[compared] = pair.propensity
        treated = np.isin(self.whole.rows, pair.cohort.rows[pair.treated])
        for trace, side in zip(plot["data"], (treated, compared & ~treated), strict=True):
            self.bars(side, chance, trace, shares=True)

    def _weights(self, _pin, plot):
        for name in plot["layout"]["yaxis"]["ticktext"]:
            self.learn(self.here & self.events & (self.whole.response.time <= _number(name)))

    def _censoring(self, _pin, plot):
        event = self.whole.response
        for axis, response in ("xaxis", event), ("yaxis", loss_response(event)):
            for name in plot["layout"][axis]["ticktext"]:
                at = response.categories.index(" ".join(_lines(name)[:-1]))
                self.learn(self.here & (response.observed.codes == at))

    def _censoring_entropies(self, _pin, plot):
        responses = {"Event": self.whole.response, "Censoring": loss_response(self.whole.response)}
        for kind, name in (each.split(": ") for each in plot["layout"]["yaxis"]["ticktext"]):
            own = responses[kind]
            self.learn(self.here & (own.observed.codes == own.categories.index(name)))

    def _curve(self, pin, plot):
        finer = steps_of(self.whole.feature(pin.features[0])).feature
        for level, _, n in map(_lines, plot["data"][2]["hovertext"]):
            self.learn(self.here & (finer.codes == finer.levels.index(level)), n, risk=True)

    def _tried(self, _pin, plot):
        assert np.diff(_values(plot["data"][0]["x"])).min() > 10
        for trace in plot["data"]:
            for *conditions, observed in map(_lines, trace.get("hovertext", ())):
                self.learn(self.group(conditions), observed, risk=True)

    def _validation(self, _pin, plot):
        result = ceda.validate(self.whole, **self.recipe.search.model_dump())
        new, dots = np.isin(self.whole.rows, result.new.rows), 0
        self.learn(new, risk=True)
        for trace in plot["data"]:
            for dot in zip(trace["x"], trace["y"], strict=True):
                places = result.table[["expected", "new_risk"]].to_numpy()
                [conditions, *_] = result.table["conditions"][(places == dot).all(axis=1)]
                self.learn(new & self.group(conditions), risk=True)
                dots += 1
        assert dots

    def _odds(self, _pin, plot):
        cells = ceda.synthesise(self.whole, **self.recipe.search.model_dump()).cells
        for at, words in enumerate(np.ravel(plot["data"][0]["text"])):
            if words not in ("hidden", "no patients"):
                self.learn(cells == at, _lines(words)[2], risk=True)

    def _sites(self, pin, plot):
        result = ceda.follow_findings(self.whole, pin.options["by"])
        _, _, *sides = result.compared[result.table["finding"][0]]
        for name in plot["layout"]["yaxis"]["ticktext"]:
            site = self.here if name == "All together" else self.group([html.unescape(name)])
            for side in sides:
                self.learn(site & side, risk=True)

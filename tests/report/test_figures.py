"""Every kind of pin: in the report, on paper, and under the protection of small counts."""

import re
import zipfile
from functools import cache
from io import BytesIO
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import ceda_core as ceda
from ceda_core.analysis.latent import spreadsheet_formula
from ceda_core.demos import DEMOS
from ceda_core.plots import theme
from ceda_core.plots.forest import ratio_forest
from ceda_core.plots.printing import printed
from ceda_core.recipe import Pin, Sharing
from ceda_core.recipe.choices import FigureName
from ceda_core.report import latent
from ceda_core.report.disclosure.pictures import pooled_bars
from ceda_core.report.disclosure.release import Release
from ceda_core.report.figures import KINDS, draw
from tests.report.attacker import Attacker, small_set
from tests.report.pins import EVERY_PIN, LATENT_PINS, studied
from tests.report.wards import RECIPES, ward

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")


@cache
def pinned(limit):
    table, recipe = studied()
    recipe = recipe.model_copy(update={"sharing": Sharing(hide_up_to=limit, pins=EVERY_PIN)})
    return table, recipe, ceda.make_report(table, recipe)


def test_every_kind_of_pin_can_be_drawn_and_is_tried_here():
    assert set(get_args(FigureName)) == set(KINDS) == {p.figure for p in EVERY_PIN + LATENT_PINS}


@pytest.mark.slow
def test_every_figure_prints_at_8_points_without_texts_that_collide():
    for drawn in pinned(0)[2].figures:
        image = printed(drawn.figure, 85)
        sizes = {
            float(size) for size in re.findall(r"font(?:-size)?: [^;]*?([\d.]+)px", image.svg())
        }
        assert sizes == {8} and image.width in (85, 176), drawn.title
        # The names of sites that lie side by side collide on screen too.
        assert not image.sheet.collisions or drawn.pin.figure == "funnel", drawn.title


@pytest.mark.slow
def test_no_small_count_follows_from_a_treatments_tables_and_every_figure():
    table, recipe, report = pinned(10)
    assert all(drawn.figure for drawn in report.figures)
    assert small_set(Attacker(table, recipe, report).sets) is None


@pytest.mark.slow
def test_a_formulas_figures_can_be_pinned_and_it_downloads_inside_a_workbook():
    table = DEMOS["breast-cancer"].table().iloc[::3, [0, 1, 4, -1]]
    recipe = DEMOS["breast-cancer"].recipe.model_copy(update={"columns": {}, "perspective": ()})
    with ceda.work.remembering():
        for release in (Release.of(ceda.build(table, recipe), limit) for limit in (0, 10)):
            plane, bars, _ = figures = [draw(release, recipe, pin).figure for pin in LATENT_PINS]
            assert all(printed(figure).svg() for figure in figures)
    # Too few are misplaced for a histogram to have a shape.
    assert [(len(t.x), t.customdata) for t in (*plane.data, *bars.data)] == [(1, None)] * 4
    formula = ceda.latent_features(table, "Diagnosis", validate=False).formulas[0]
    content = latent.workbook(formula)
    sheet = zipfile.ZipFile(BytesIO(content)).read("xl/worksheets/sheet1.xml").decode()
    assert re.findall("<f>(.*?)</f>", sheet) == [spreadsheet_formula(formula)[1:]]
    names = list(pd.read_excel(BytesIO(content), engine="calamine"))
    assert names == [*(source.label for source in formula.sources), "y1"]


def test_a_protected_curve_is_points_and_says_so_and_each_figure_names_its_patients():
    choices = {
        "subcollection": ("F",),
        "sharing": Sharing(pins=[Pin(figure="curves", features=["kind"])]),
    }
    *others, curves = ceda.make_report(
        ward("timed"), RECIPES["timed"].model_copy(update=choices)
    ).figures
    assert {trace.mode for trace in curves.figure.data} == {"markers", "text"}
    assert "at the marked times only" in curves.caption and "Log-rank test" in curves.caption
    assert curves.title.endswith("(All patients, n = 897)")
    assert all("sex: F" in drawn.title + drawn.caption for drawn in others)


def test_a_figure_of_a_survey_says_what_is_unweighted():
    table = ward("timed").assign(w=lambda table: 1 + table.index % 4)
    recipe = RECIPES["timed"].model_copy(update={"design": ceda.Design(weights="w")})
    release = Release.of(ceda.build(table, recipe), 10)
    times, risks = (
        draw(release, recipe, pin)
        for pin in (Pin(figure="times"), Pin(figure="risks", features=["kind"]))
    )
    assert times.caption.endswith("The figure is unweighted.")
    assert "unweighted" in times.figure.layout.yaxis.title.text
    assert "Counts are unweighted" in risks.caption


@pytest.mark.parametrize(
    ("counts", "heights"),
    [([0, 40, 3, 9, 20, 2], [0, 40, 6, 6, 11, 11]), ([0, 90, 0, 4], [0] * 4), ([0, 30], [0, 30])],
)
def test_small_bars_are_pooled_but_never_into_one_flat_stretch(counts, heights):
    release = Release.of(ceda.build(ward(), RECIPES["binary"]), 10)
    bar = np.resize(np.repeat(range(len(counts)), counts), release.cohort.n)
    members = np.arange(len(bar)) < sum(counts)
    assert list(pooled_bars(release, members, bar, len(counts))) == heights


def test_a_curve_is_pinned_as_it_was_shown():
    recipe = RECIPES["timed"]
    release = Release.of(ceda.build(ward("timed"), recipe))
    usual, other = (
        draw(release, recipe, Pin(figure="curves", options=options)).figure
        for options in ({}, {"rising": True, "bands": False})
    )
    assert (usual.data[2].y[0], other.data[0].y[0]) == (1, 0)
    assert any(trace.fill for trace in usual.data) and not any(trace.fill for trace in other.data)


def test_marks_land_where_their_axis_says_and_lines_differ_in_grey():
    figure = theme.figure(300, xaxis={"type": "log", "range": [0, 2]}, yaxis={"range": [0, 10]})
    for name in "abc":
        figure.add_scatter(x=[1, 10, 100], y=[0, 2.5, 10], mode="lines", name=name)
    pen = printed(figure).sheet.pen
    x, y = pen.lines[0].get_data()
    assert (x[1] - x[0]) / (x[2] - x[0]) == pytest.approx(0.5)
    assert (y[1] - y[0]) / (y[2] - y[0]) == pytest.approx(0.25)
    assert next(text for text in pen.texts if text.get_text() == "100").get_position()[
        0
    ] == pytest.approx(x[2], abs=1)
    assert len(set(re.findall(r"stroke-dasharray: [^;]+", printed(figure).svg()))) == 2


def test_a_tall_figure_is_cut_between_its_rows_and_loses_none():
    names = [f"row {at}" for at in range(120)]
    image = printed(ratio_forest(np.tile([1.5, 1, 2], (120, 1)), names, names, "Ratio"))
    pages = list(image.pages(200))
    assert len(pages) > 2 and all(page.height <= 200 for page in pages)
    assert sorted(re.findall(r">(row \d+)<", "".join(page.svg() for page in pages))) == sorted(
        names * 2
    )


def test_a_long_label_keeps_the_level_at_its_end():
    yes, no = (theme.wrap(f"{'Admitted before_' * 9}: {level}", 30, 1) for level in ("Yes", "No"))
    assert yes.startswith("Admitted") and yes.endswith(": Yes") and no.endswith(": No")

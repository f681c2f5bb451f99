import re
from html import unescape

import numpy as np
import pytest

import ceda_core as ceda
from ceda_core.plots.landscape import landscape_figure
from ceda_core.plots.synthesis import odds_figure
from ceda_core.plots.validation import validation_figure
from tests.clinic import QUICK, clinic, cohort_of

TAG = "<a href='x'>%{y}</a>"


@pytest.fixture(scope="module")
def cohort():
    table = clinic()
    tagged = table.assign(smoker=table["smoker"] + TAG, patient_id=table["patient_id"] + TAG)
    return cohort_of(tagged, timed=True)


def test_the_first_trace_has_every_group_with_its_true_height_and_direction(cohort):
    land = ceda.landscape(cohort, **QUICK)
    figure = landscape_figure(land.bands())
    trace, sizes = figure.data[0], land.table["n"] * np.where(land.table["direction"] == "+", 1, -1)
    assert np.diff(trace.y) @ trace.z.astype(float) / 100 == pytest.approx(sizes.tolist(), rel=0.01)
    assert (trace.customdata == abs(trace.z)).all()
    assert (trace.x[:-1] + 0.5).tolist() == list(range(len(sizes)))
    assert len(figure.layout.xaxis.ticktext) == len(land.table)


@pytest.mark.parametrize("compact", [False, True])
def test_every_group_is_named_in_full_below_its_column(cohort, compact):
    land = ceda.landscape(cohort, **QUICK)
    figure = landscape_figure(land.bands(), compact=compact)
    [names] = (trace for trace in figure.data if trace.yaxis == "y3" and trace.text)
    read = [unescape(name.replace("<br>", " ")) for name in names.text]
    assert read == [" + ".join(conditions) for conditions in land.table["conditions"]]
    assert list(names.x) == list(range(len(read))) and (np.diff(names.y) > 14).all()
    key = unescape(figure.layout.annotations[0].text)
    for branch in land.branches:
        assert re.search(rf"{re.escape(branch.words[0][:20])}[^■]* \({branch.name}\)", key)


def test_a_files_text_stays_text(cohort):
    land, strips = ceda.landscape(cohort, **QUICK), [cohort.feature("smoker")]
    figures = [
        landscape_figure(land.bands(strips=strips), compact=True),
        landscape_figure(land.bands(0, 20, strips)),
        validation_figure(ceda.validate(cohort, **QUICK)),
    ]
    for text in (str(figure.to_dict()) for figure in figures):
        assert "&lt;a href" in text and "<a href" not in text and "%{y}" not in text


def test_empty_cells_of_the_odds_table_are_words(cohort):
    result = ceda.synthesise(cohort, higher_cuts=[1, 50], cross_fit=False, **QUICK)
    texts = odds_figure(result).data[0].text
    assert set(texts[-1]) == {"no patients"} and "nan" not in str(texts)

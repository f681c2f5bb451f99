from math import inf, nan

import pytest

from ceda_core import text
from ceda_core.measures import Measure


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (text.count(1776), "1,776"),
        (text.count(8.0578), "8.1"),
        (text.counted(1, "patient"), "1 patient"),
        (text.counted(0, "event"), "0 events"),
        (text.number(-0.0001), "0.000"),
        (text.number(-0.25, 2), "−0.25"),
        (text.number(0.25, 2, signed=True), "+0.25"),
        (text.percent(404 / 1776), "22.7%"),
        (text.percent(0), "0.0%"),
        (text.percent(0.0001), "<0.1%"),
        (text.percent(0.999, 0), ">99%"),
        (text.percent(1), "100.0%"),
        (Measure("").estimate(0.227, 0.209, 0.248), "22.7% (20.9% to 24.8%)"),
        (text.p_value(0.0004), "<0.001"),
        (text.p_value(0.049), "0.049"),
        (text.p_value(0.321), "0.32"),
    ],
)
def test_numbers_in_words(sentence, expected):
    assert sentence == expected


@pytest.mark.parametrize("value", [nan, inf, None])
def test_undefined_values_are_words(value):
    shown = {text.count(value), text.number(value), text.percent(value)}
    assert shown | {Measure("").estimate(value, value, value)} == {"not estimable"}
    assert text.p_value(value) == "not tested"

from math import inf, nan

import pytest

from ceda_core.report import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (words.count(1776), "1,776"),
        (words.count(8.0578), "8.1"),
        (words.counted(1, "patient"), "1 patient"),
        (words.counted(0, "event"), "0 events"),
        (words.number(-0.0001), "0.000"),
        (words.number(-0.25, 2), "−0.25"),
        (words.number(0.25, 2, signed=True), "+0.25"),
        (words.percent(404 / 1776), "22.7%"),
        (words.percent(0), "0.0%"),
        (words.percent(0.0001), "<0.1%"),
        (words.percent(0.999, 0), ">99%"),
        (words.percent(1), "100.0%"),
        (words.risk(0.227, 0.209, 0.248), "22.7% (20.9% to 24.8%)"),
        (words.p_value(0.0004), "<0.001"),
        (words.p_value(0.049), "0.049"),
        (words.p_value(0.321), "0.32"),
    ],
)
def test_numbers_in_words(text, expected):
    assert text == expected


@pytest.mark.parametrize("value", [nan, inf, None])
def test_undefined_values_are_words(value):
    shown = {words.count(value), words.number(value), words.percent(value)}
    assert shown | {words.risk(value, value, value)} == {"not estimable"}
    assert words.p_value(value) == "not tested"

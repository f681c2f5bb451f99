import pytest

from ceda_core.columns.bins import parse_cuts
from ceda_core.errors import CedaError


@pytest.mark.parametrize(
    ("text", "decimal", "cuts"),
    [
        ("30, 25", ".", (25, 30)),
        ("30,90,180", ".", (30, 90, 180)),
        ("−1.5 0 2,", ".", (-1.5, 0, 2)),
        ("2,5; 3,5", ".", (2.5, 3.5)),
        ("2,5, 3,5", ",", (2.5, 3.5)),
        ("2.5, 3", ",", (2.5, 3)),
        (" ", ".", None),
    ],
)
def test_typed_cut_points(text, decimal, cuts):
    assert parse_cuts(text, decimal) == cuts


@pytest.mark.parametrize("text", ["forty", "10,000", "nan", "25 inf"])
def test_anything_else_is_refused(text):
    with pytest.raises(CedaError, match="not a list of cut points"):
        parse_cuts(text, ".")


def test_a_comma_that_may_mark_thousands_is_asked_about():
    with pytest.raises(CedaError, match="Is 1,500 one number or two"):
        parse_cuts("500, 1,500", ".")

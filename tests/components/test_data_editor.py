import pytest

from ceda_core.errors import CedaError
from components.data.editor import parse_cuts


@pytest.mark.parametrize(
    ("text", "decimal", "cuts"),
    [
        ("30, 25", ".", (25, 30)),
        ("25,30", ".", (25, 30)),
        ("−1.5 0 2,", ".", (-1.5, 0, 2)),
        ("2,5; 3,5", ".", (2.5, 3.5)),
        ("2,5, 3,5", ",", (2.5, 3.5)),
        ("2.5, 3", ",", (2.5, 3)),
        (" ", ".", None),
    ],
)
def test_typed_cut_points(text, decimal, cuts):
    assert parse_cuts(text, decimal) == cuts


@pytest.mark.parametrize("text", ["forty", "1,000", "nan", "25 inf"])
def test_anything_else_is_refused(text):
    with pytest.raises(CedaError, match="not a list of cut points"):
        parse_cuts(text, ".")

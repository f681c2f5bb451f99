"""A wide table's plain columns are read in bulk, which must change nothing."""

import numpy as np
import pandas as pd
import pytest

from ceda_core import read_table
from ceda_core.intake import plain

ODD = [
    ["1", "2", "-3"],
    ["1", "", "NA"],
    ["1.250", "950", "2.5"],
    ["1.250", "2.500", "3.750"],
    ["1e-5", "2E+3", "-0"],
    ["007", "8", "9"],
    ["1", " 2", "n/a"],
    ["", "", ""],
    ["12345678901234567890", "1", "2"],
    ["1e999", "1", "2"],
    ["yes", "no", "2"],
]


@pytest.mark.parametrize(("delimiter", "first"), [(",", "0.25"), (";", "0,25"), ("\t", "7")])
@pytest.mark.parametrize("means", [False, True])
def test_bulk_reading_gives_what_reading_each_column_gives(
    tmp_path, monkeypatch, delimiter, first, means
):
    columns = [[first, "1", "2"] * 4] * 12 + [cells * 4 for cells in ODD]
    if means:
        columns = [[*map(str, range(k, k + 12)), str(k + 5.5)] for k in range(20)]
    rows = [[f"c{k}" for k in range(len(columns))], *zip(*columns, strict=True)]
    (path := tmp_path / "wide.txt").write_text("\n".join(map(delimiter.join, rows)))
    expected = read_table(path)
    monkeypatch.setattr(plain, "FIRST_COLUMNS", 12)
    pd.testing.assert_frame_equal(table := read_table(path), expected, check_exact=True)
    assert table.attrs == expected.attrs


def test_lines_longer_than_the_sample_are_read_whole_below_a_title_and_above_a_note(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 6_000))).add_prefix("gene")
    (path := tmp_path / "genes.csv").write_text(
        f"Expression\n{table.to_csv(index=False)}Source: simulated\n"
    )
    pd.testing.assert_frame_equal(read_table(path), table)

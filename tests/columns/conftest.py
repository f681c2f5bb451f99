import pandas as pd
import pytest

from ceda_core.cohort.review import review
from ceda_core.recipe import ColumnChoice, Recipe


@pytest.fixture
def look():
    """Review a table of one column; give that column and the whole review."""

    def look(values, name="x", decimal=".", **choice):
        table = pd.DataFrame({name: values})
        table.attrs["decimal"] = decimal
        whole = review(table, Recipe(columns={name: ColumnChoice(**choice)}))
        return whole.column(name), whole

    return look

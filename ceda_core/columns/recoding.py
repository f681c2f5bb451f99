"""Replace a column's values with those that another table has for them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ceda_core.columns.values import read_column
from ceda_core.recipe import ColumnChoice, Recipe


def recoded(cells: pd.Series, recode: Mapping[str, str], decimal: str) -> pd.Series:
    """The cells with each named value replaced, all at once. "" makes a value missing."""
    name = str(cells.name)
    plain = Recipe(columns={name: ColumnChoice(missing=())})
    column = read_column(cells, name, name, plain, decimal)
    texts = np.array([*column.texts(), None], object)
    for old, new in recode.items():
        texts[:-1][column.matches([old])] = new or None
    return pd.Series(texts[column.index], name=name)

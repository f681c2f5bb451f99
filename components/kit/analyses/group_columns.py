"""The columns that every table of groups has."""

import pandas as pd

from ceda_core import text
from components.kit.grid import GridColumn

GROUP = GridColumn("name", "Patients with", width=300)
SIZE_AND_RISK = [
    GridColumn("n", "Patients", text.count, width=80),
    GridColumn("events", "Events", text.count, width=70),
    GridColumn("risk", "Risk (95% interval)", shown="risk_text", width=195),
]


def worded(table: pd.DataFrame) -> pd.DataFrame:
    """A table of groups with the texts that `GROUP` and `SIZE_AND_RISK` show."""
    return table.assign(
        name=[" + ".join(conditions) for conditions in table["conditions"]],
        risk_text=text.risks(table),
    )

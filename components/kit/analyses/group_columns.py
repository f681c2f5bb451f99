"""The columns that every table of groups has."""

from functools import partial

import pandas as pd

from ceda_core import text
from ceda_core.measures import Measure
from components.kit.grid import GridColumn

GROUP = GridColumn("name", "Patients with", width=300)
SIZE = GridColumn("n", "Patients", text.count, width=80)


def expected_column(measure: Measure) -> GridColumn:
    """What to expect in new patients, with its interval."""
    return GridColumn(
        "expected",
        f"Expected {measure.noun} (95% interval)",
        shown="expected_text",
        help="In new patients. It allows for the luck that helps a group to stand out.",
        width=195,
    )


def event_columns(measure: Measure, width: int = 70) -> list[GridColumn]:
    """What the measure counts beside the patients."""
    tallied = measure.tallied.items()
    return [GridColumn(name, noun.capitalize(), text.count, width=width) for name, noun in tallied]


def risk_columns(table: pd.DataFrame, measure: Measure) -> list[GridColumn]:
    """The expected risk, what was observed, and whichever further figures the table has."""
    observed = GridColumn("risk", f"Observed {measure.noun}", shown="risk_text", width=115)
    optional = [
        GridColumn("median", "Median", measure.value, width=80),
        GridColumn(
            "adjusted",
            f"Adjusted {measure.noun}",
            measure.value,
            help=f"What their {measure.noun} would be with everyone's covariates.",
            width=90,
        ),
        GridColumn(
            "observed_over_expected",
            "Events ÷ predicted",
            partial(text.number, decimals=2),
            help="Their events, against those that their covariates predict.",
            width=90,
        ),
        GridColumn(
            "returns",
            "Returns",
            text.roughly,
            help="About how often four fifths of the patients would confirm it again.",
            width=95,
        ),
    ]
    further = [c for c in optional if c.name in table and table[c.name].notna().any()]
    return [expected_column(measure), SIZE, *event_columns(measure), observed, *further]


def with_risk_texts(table: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """A table of groups, clusters or cells with the texts that `risk_columns` show."""
    rows = table.to_dict("records")
    return table.assign(
        expected_text=list(map(measure.expected, rows)),
        risk_text=[measure.value(row["risk"], at_least=row["at_least"]) for row in rows],
    )


def worded(table: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """A table of groups with the texts that `GROUP` and `risk_columns` show."""
    names = [" + ".join(conditions) for conditions in table["conditions"]]
    return with_risk_texts(table, measure).assign(name=names)

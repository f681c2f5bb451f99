"""Which items of STROBE or CONSORT a report covers, and where."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ceda_core import text
from ceda_core.report.parts import Table


class _Item(NamedTuple):
    topic: str
    parts: str = ""
    """The keys of those that cover it."""
    rest: str = ""
    """What only the authors can say."""


_SEARCHED = "confirmed-groups ranking treatment-groups effect-by-subgroup"
_ITEMS = {
    "STROBE 2007": (
        _Item("Title and abstract"),
        _Item("Background"),
        _Item("Objectives"),
        _Item("Study design"),
        _Item("Setting"),
        _Item("Participants", "methods patient-flow", "How they were recruited and followed"),
        _Item("Variables", "methods baseline", "Their clinical definitions"),
        _Item("Data sources and measurement"),
        _Item("Bias"),
        _Item("Study size"),
        _Item("Quantitative variables", "methods cut-points"),
        _Item("Statistical methods", "methods search-and-versions"),
        _Item("Numbers of participants", "results flow patient-flow", "Those not in the file"),
        _Item("Descriptive data", "baseline follow-up"),
        _Item("Outcome data", "results ratios levels"),
        _Item("Main results", "results ratios treatment-effect", "Why these covariates"),
        _Item("Other analyses", f"{_SEARCHED} dependent-censoring"),
        _Item("Key results", "findings"),
        _Item("Limitations", "findings", "Those of this study"),
        _Item("Interpretation"),
        _Item("Generalisability"),
        _Item("Funding"),
    ),
    "CONSORT 2025": (
        _Item("Title and abstract"),
        _Item("Registration"),
        _Item("Protocol and analysis plan"),
        _Item("Data sharing"),
        _Item("Funding and conflicts of interest"),
        _Item("Background"),
        _Item("Objectives"),
        _Item("Patient and public involvement"),
        _Item("Trial design"),
        _Item("Changes to the protocol"),
        _Item("Setting"),
        _Item("Eligibility"),
        _Item("Intervention and comparator"),
        _Item("Outcomes", "methods", "Whether this is the primary outcome"),
        _Item("Assessment of harms"),
        _Item("Sample size"),
        _Item("Sequence generation"),
        _Item("Allocation concealment"),
        _Item("Implementation"),
        _Item("Blinding"),
        _Item("Statistical methods", "methods search-and-versions", "Methods for harms"),
        _Item("Participant flow", "flow patient-flow", "Screening, and losses by arm"),
        _Item("Recruitment"),
        _Item("Delivery of the intervention"),
        _Item("Baseline data", "baseline"),
        _Item("Numbers analysed, outcomes and estimation", "results treatment-effect"),
        _Item("Harms"),
        _Item("Ancillary analyses", f"ratios {_SEARCHED}"),
        _Item("Interpretation"),
        _Item("Limitations", "findings", "Those of this trial"),
    ),
}


@dataclass(frozen=True)
class Checklist:
    """It becomes a table once it is known which parts the document has."""

    randomised: bool
    number: str = ""
    key = "checklist"
    section = "Supplement"

    @property
    def guideline(self) -> str:
        """The one for this kind of study."""
        return "CONSORT 2025" if self.randomised else "STROBE 2007"

    @property
    def title(self) -> str:
        """Its name in a list of parts."""
        return f"{self.guideline} items"

    def citing(self, labels: Mapping[str, str]) -> Table:
        """The items that are covered by the parts with these keys and labels."""
        rows, others = [], []
        for number, (topic, parts, rest) in enumerate(_ITEMS[self.guideline], start=1):
            if where := ", ".join(labels[key] for key in labels if key in parts.split()):
                rows.append((f"{number}. {topic}", where, rest))
            else:
                others.append(f"{text.in_sentence(topic)} ({number})")
        frame = pd.DataFrame(rows, columns=["Item", "Where", "For the authors to add"])
        return Table.of(
            "Checklist",
            f"{self.title} that this report covers",
            f"Not covered, and left to the authors: {'; '.join(others)}.",
            frame,
            labels=3,
            section=self.section,
            number=self.number,
        )

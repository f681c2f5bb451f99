"""A report as one run of blocks, for the writers that lay out paper."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ceda_core.report.document import Report
from ceda_core.report.findings import Finding
from ceda_core.report.parts import Drawn, Overview, Prose, Table

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Text(NamedTuple):
    """A paragraph in one of Word's styles, with any words in bold that lead it."""

    style: str
    text: str
    lead: str = ""


def printable(text: str) -> str:
    """Without the control characters that a file's text may hold, and a document may not."""
    return _UNPRINTABLE.sub(" ", text)


def heading(text: str) -> str:
    """A column's heading, with its count or interval on a line of its own."""
    return re.sub(r" (?=\((n = [\d,]+|95% CI)\)$)", "\n", printable(text))


def blocks(report: Report) -> Iterator[Text | Table | Drawn]:
    """Everything in order, from the title on."""
    yield Text("Title", report.title)
    yield from (Text("Note", line) for line in (report.source, report.hiding) if line)
    for section, parts in report.sections():
        yield Text("Heading 1", section)
        for part in parts:
            if isinstance(part, Overview):
                yield from (line for finding in part.findings for line in _finding(finding))
            elif isinstance(part, Prose):
                for paragraph in part.paragraphs:
                    yield from (
                        Text("Heading 2", paragraph.heading),
                        Text("Normal", paragraph.text),
                    )
            else:
                yield part


def _finding(finding: Finding) -> Iterator[Text]:
    yield from (Text("Heading 2", finding.title), Text("Normal", finding.headline))
    for picture in (picture for picture in finding.pictures if picture.who):
        words = f"{'; '.join(picture.who)}. {picture.detail}."
        yield Text("List Bullet", words, f"{picture.title}: ")
    for point in finding.points:
        yield Text("List Bullet", f"{point.text} {point.detail}".strip(), f"{point.name}: ")
    if finding.notes:
        yield Text("Normal", " ".join(finding.notes))

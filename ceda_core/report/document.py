"""A finished report, as one HTML file or as a workbook."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import xlsxwriter
from jinja2 import Environment, PackageLoader, StrictUndefined

from ceda_core import text
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.report.figures import Drawn
from ceda_core.report.findings import Finding
from ceda_core.report.tables import Table

_MOST_COLUMNS = 6
"""Columns of numbers that fit across a printed page."""


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """Sentences, tables and figures, none of which holds a hidden count."""

    title: str
    source: str
    hiding: str
    findings: tuple[Finding, ...]
    patients: tuple[Table, ...]
    figures: tuple[Drawn, ...]
    results: tuple[Table, ...]
    methods: str
    record: tuple[Table, ...]

    @property
    def tables(self) -> tuple[Table, ...]:
        """Every table, in the report's order."""
        return (*self.patients, *self.results, *self.record)

    def html(self) -> str:
        """One page that needs no other file and no network."""
        from plotly.offline import get_plotlyjs  # Slow to import, and only this needs it.

        pages = Environment(
            loader=PackageLoader("ceda_core.report", "web"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        plots = [json.loads(drawn.figure.to_json()) for drawn in self.figures if drawn.figure]
        return pages.get_template("report.html").render(
            report=self, pieces=_pieces, plots=plots, plotly=get_plotlyjs() if plots else ""
        )

    def workbook(self) -> bytes:
        """An Excel workbook with the findings, and a sheet for each table."""
        file = BytesIO()
        # Text is never taken for a formula or a link, and no patient data goes to a temporary file.
        options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
        with xlsxwriter.Workbook(file, options) as book:
            sheet = book.add_worksheet("About")
            sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
            for row, sentence in enumerate(filter(None, self._sentences())):
                sheet.write_string(row, 0, sentence)
            for table in self.tables:
                _add_sheet(book, table)
        return file.getvalue()

    def _sentences(self) -> Iterator[str]:
        yield from (self.title, self.source, self.hiding)
        yield from (f"{finding.title}: {finding.headline}" for finding in self.findings)
        yield f"Methods: {self.methods}"
        yield from (f"{table.title}: {table.note}" for table in self.tables if table.note)

    def save(self, path: str | Path) -> None:
        """Write the page or the workbook, as the name ends in .html or in .xlsx."""
        path = Path(path)
        if (ending := path.suffix.lower()) not in (".html", ".htm", ".xlsx"):
            raise CedaError(f"{path} must end in .html for the report, or in .xlsx for its tables.")
        content = self.workbook() if ending == ".xlsx" else self.html().encode()
        try:
            path.write_bytes(content)
        except OSError as error:
            raise CedaError(f"{path} cannot be written: {error.strerror}.") from None

    def _heading(self) -> str:
        return f"Report: {self.title}"

    def _preview(self) -> pd.DataFrame:
        return pd.DataFrame({"finding": [f.headline for f in self.findings]})


def _add_sheet(book: Any, table: Table) -> None:
    sheet, frame = book.add_worksheet(table.title), table.frame
    bold, percent = book.add_format({"bold": True}), book.add_format({"num_format": "0.0%"})
    for column, (name, values) in enumerate(frame.items()):
        sheet.write_string(0, column, name, bold)
        style = percent if table.formats.get(str(name)) is text.percent else None
        for row, value in enumerate(values, start=1):
            # Not `write`, which takes "{=1+1}" for a formula whatever the options say.
            if isinstance(value, str) or not text.defined(value):
                sheet.write_string(row, column, value if isinstance(value, str) else text.UNDEFINED)
            else:
                sheet.write_number(row, column, value, style)
    sheet.freeze_panes(1, 0)
    sheet.autofit(500)


class _Piece(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def _pieces(table: Table) -> Iterator[_Piece]:
    """A table in words, cut into pieces that are narrow enough to print."""
    frame = table.frame.iloc[: table.most]
    columns = [
        [
            value if isinstance(value, str) else table.formats.get(str(name), text.count)(value)
            for value in (name, *values)
        ]
        for name, values in frame.items()
    ]
    labels, numbers = columns[: table.labels], columns[table.labels :]
    for start in range(0, len(numbers) or 1, _MOST_COLUMNS):
        header, *rows = map(
            list, zip(*labels, *numbers[start : start + _MOST_COLUMNS], strict=True)
        )
        yield _Piece(header, rows)

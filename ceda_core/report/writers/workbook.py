"""Excel: the text on one sheet, and each table on its own, with all its rows and digits."""

from io import BytesIO
from typing import Any

import xlsxwriter

from ceda_core import text
from ceda_core.report.document import Report
from ceda_core.report.parts import Table
from ceda_core.report.writers.blocks import Text, blocks

# Text is never taken for a formula or a link, and no patient data goes to a temporary file.
OPTIONS = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}


def write(report: Report) -> bytes:
    """The workbook."""
    file = BytesIO()
    with xlsxwriter.Workbook(file, OPTIONS) as book:
        sheet = book.add_worksheet("About")
        sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        bold = book.add_format({"bold": True, "text_wrap": True})
        lines = [
            block
            if isinstance(block, Text)
            else Text(
                "Note", f"{block.label} (sheet “{block.title}”). {block.caption}. {block.note}"
            )
            for block in blocks(report)
            if isinstance(block, Text | Table)
        ]
        for row, line in enumerate(lines):
            heading = line.style.startswith(("Title", "Heading"))
            sheet.write_string(row, 0, line.lead + line.text, bold if heading else None)
        for table in report.tables:
            _add_sheet(book, table, report.sharing.decimals)
    return file.getvalue()


def _add_sheet(book: Any, table: Table, decimals: int) -> None:
    sheet, bold = book.add_worksheet(table.title), book.add_format({"bold": True})
    percent = book.add_format({"num_format": f"{0:.{decimals}f}%"})
    for column, (name, values) in enumerate(table.frame.items()):
        sheet.write_string(0, column, name, bold)
        words = [str(name), *(each for each in values.head(200) if isinstance(each, str))]
        sheet.set_column(column, column, min(max(10, *map(len, words)) + 2, 70))
        for row, value in enumerate(values.tolist(), start=1):
            # Not `write`, which takes "{=1+1}" for a formula whatever the options say.
            if isinstance(value, str) or not text.defined(value):
                sheet.write_string(row, column, value if isinstance(value, str) else text.UNDEFINED)
            else:
                sheet.write_number(row, column, value, percent if name in table.percents else None)
    sheet.freeze_panes(1, 0)

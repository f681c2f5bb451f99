"""A latent feature's formula inside a workbook, which every language of Excel opens."""

from io import BytesIO

import xlsxwriter

from ceda_core.analysis.latent import spreadsheet_formula
from ceda_core.recipe import Formula
from ceda_core.report.latent import rule
from ceda_core.report.writers.workbook import OPTIONS


def write(formula: Formula) -> bytes:
    """A column for each input, and the formula beside them in row 2."""
    file, last = BytesIO(), len(formula.sources)
    with xlsxwriter.Workbook(file, OPTIONS) as book:
        sheet, bold = book.add_worksheet("Formula"), book.add_format({"bold": True})
        for column, name in enumerate([*(each.label for each in formula.sources), formula.name]):
            sheet.write_string(0, column, name, bold)
        # Without a stored result, the spreadsheet works it out as it opens the file.
        sheet.write_formula(1, last, spreadsheet_formula(formula), None, "")
        sheet.set_column(0, last, 20)
        sheet.freeze_panes(1, 0)
        about = book.add_worksheet("About")
        about.set_column(0, 0, 100, book.add_format({"text_wrap": True}))
        how = "Put a patient in each row from row 2, and fill the last column down."
        for row, line in enumerate(
            [how, "An empty cell counts as a missing value.", rule(formula)]
        ):
            about.write_string(row, 0, line)
    return file.getvalue()

from datetime import date
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import xlsxwriter

from ceda_core import read_table
from ceda_core.recipe import Reading


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes from a file without a telling name, as an upload is stored."""
    path = tmp_path_factory.mktemp("intake") / "upload"

    def read(content, **choices):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Reading(**choices), name="visits")

    return read


@pytest.fixture(scope="session")
def zipped():
    def zipped(files):
        packed = BytesIO()
        with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return packed.getvalue()

    return zipped


@pytest.fixture(scope="session")
def xlsx():
    """A workbook from rows by sheet name. `finish` may then change its last sheet."""

    def xlsx(sheets, finish=lambda sheet: None):
        saved = BytesIO()
        with xlsxwriter.Workbook(saved, {"strings_to_formulas": False}) as book:
            day = book.add_format({"num_format": "dd/mm/yyyy"})
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    for j, cell in enumerate(row):
                        sheet.write(i, j, cell, day if isinstance(cell, date) else None)
            finish(sheet)
        return saved.getvalue()

    return xlsx


@pytest.fixture(scope="session")
def ods(zipped):
    """An OpenDocument workbook from the XML of its rows."""

    def ods(rows):
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text", "manifest")
        )
        return zipped(
            {
                "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
                "META-INF/manifest.xml": f"<manifest:manifest {spaces}/>",
                "content.xml": (
                    f"<office:document-content {spaces}><office:body><office:spreadsheet>"
                    f'<table:table table:name="Data">{rows}</table:table>'
                    "</office:spreadsheet></office:body></office:document-content>"
                ),
            }
        )

    return ods

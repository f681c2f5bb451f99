"""Word, with real styles, tables and caption numbers, so that the authors can edit it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from ceda_core import work
from ceda_core.plots.printing import FULL_WIDTH, printed
from ceda_core.report.document import Report
from ceda_core.report.parts import Drawn, PrintedTable, Table
from ceda_core.report.writers.blocks import Text, blocks, heading, printable

_TALLEST, _DPI = 215, 300
_W = qn("w:")
_SHORT = 16
"""A table of so few rows is not split between pages."""
_STYLES = {
    # Size, bold, and the space before and after, in points.
    "Normal": (10, False, 0, 6),
    "Title": (18, True, 0, 8),
    "Heading 1": (14, True, 18, 6),
    "Heading 2": (11, True, 10, 3),
    "Caption": (9, False, 10, 4),
    "Note": (8, False, 3, 8),
    "Table Text": (8, False, 1.5, 1.5),
    "Table Level": (8, False, 1.5, 1.5),
    "Table Number": (8, False, 1.5, 1.5),
}


def write(report: Report) -> bytes:
    """The document."""
    document, file = _blank(report.title), BytesIO()
    figures = [drawn for drawn in report.figures if drawn.figure]
    pictures = dict(zip(figures, work.in_threads(_pictures, figures), strict=True))
    for block in blocks(report):
        if isinstance(block, Text):
            paragraph = document.add_paragraph(style=block.style)
            if block.lead:
                paragraph.add_run(printable(block.lead)).bold = True
            paragraph.add_run(printable(block.text))
        elif isinstance(block, Table):
            _table(document, block)
        else:
            _figure(document, block, pictures.get(block, ()))
    document.save(file)
    return file.getvalue()


def _add(parent: Any, tag: str, **attributes: str) -> Any:
    element = parent.makeelement(_W + tag, {_W + name: v for name, v in attributes.items()})
    parent.append(element)
    return element


def _blank(title: str) -> Any:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = printable(title)[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm((210 - FULL_WIDTH) / 2)
    page.top_margin = page.bottom_margin = Mm(20)
    for name, (size, bold, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles[
                "Normal"
            ]
        style = document.styles[name]
        # The template's theme fonts and rules would override these.
        for element in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            element.getparent().remove(element)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        # Arabic and other complex scripts have a size of their own.
        for element in style.element.xpath(".//w:szCs"):
            element.getparent().remove(element)
        style.element.rPr.sz.addnext(OxmlElement("w:szCs", {qn("w:val"): str(2 * size)}))
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    document.styles["Table Level"].paragraph_format.left_indent = Mm(3)
    document.styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _field(footer, "PAGE", "1")
    return document


def _field(paragraph: Any, instruction: str, shown: str) -> Any:
    """A number that Word keeps up to date."""
    run = paragraph.add_run(shown)
    _add(paragraph._p, "fldSimple", instr=instruction).append(run._r)
    return run


def _caption(document: Any, part: Table | Drawn, title: str, rest: str = "") -> Any:
    paragraph, digits = document.add_paragraph(style="Caption"), part.number.lstrip("S")
    lead = part.label.removesuffix(digits)
    paragraph.add_run(lead).bold = True
    _field(paragraph, f"SEQ {lead.replace(' ', '')} \\* ARABIC", digits).bold = True
    paragraph.add_run(printable(f". {title}.")).bold = True
    paragraph.add_run(printable(f" {rest}".rstrip()))
    return paragraph


def _table(document: Any, table: Table) -> None:
    _caption(document, table, table.caption).paragraph_format.keep_with_next = True
    for at, grid in enumerate(table.grids):
        if at:
            continued = document.add_paragraph(f"{table.label}, continued.", "Note")
            continued.paragraph_format.keep_with_next = True
        _grid(document, grid)
    document.add_paragraph(printable(table.note), "Note")


def _grid(document: Any, grid: PrintedTable) -> None:
    table = document.add_table(0, len(grid.header))
    table.autofit = False
    margins = OxmlElement("w:tblCellMar")
    table._tbl.tblPr.xpath("w:tblLayout")[0].addnext(margins)
    for side in ("left", "right"):
        _add(margins, side, w="70", type="dxa")
    for column, share in zip(table.columns, grid.shares, strict=True):
        column.width = Mm(FULL_WIDTH * share)
    lines = [(grid.header, False), *grid.rows]
    widths = [column.width.twips for column in table.columns]
    # As XML, since python-docx takes ten times as long over a cell.
    for number, (texts, indented) in enumerate(lines):
        row, heads = _add(table._tbl, "tr"), len(texts) < len(grid.header)
        about = _add(row, "trPr")
        for tag in ["cantSplit", "tblHeader"][: 1 if number else 2]:
            _add(about, tag)
        rules = ["top"] * (not number) + ["bottom"] * (number in (0, len(lines) - 1))
        keep = heads or not number or number >= len(lines) - 2 or len(lines) <= _SHORT
        for at, words in enumerate(texts):
            about = _add(cell := _add(row, "tc"), "tcPr")
            _add(about, "tcW", type="dxa", w=str(sum(widths) if heads else widths[at]))
            if heads:
                _add(about, "gridSpan", val=str(len(widths)))
            borders = _add(about, "tcBorders") if rules else None
            for side in rules:
                _add(borders, side, val="single", sz="6", color="000000")
            if not number:
                _add(about, "vAlign", val="bottom")
            look = "Number" if at >= grid.labels else "Level" if indented and not at else "Text"
            _fill(cell, words, f"Table{look}", keep=keep, header=not number)


def _fill(cell: Any, words: str, style: str, *, keep: bool, header: bool) -> None:
    about = _add(paragraph := _add(cell, "p"), "pPr")
    _add(about, "pStyle", val=style)
    if keep:
        _add(about, "keepNext")
    run = _add(paragraph, "r")
    if header:
        _add(_add(run, "rPr"), "b")
    for at, line in enumerate((heading if header else printable)(words).split("\n")):
        if at:
            _add(run, "br")
        _add(run, "t").text = line


def _pictures(drawn: Drawn) -> list[bytes]:
    """A figure as a PNG for each page that it takes."""
    return [image.png(_DPI) for image in printed(drawn.figure).pages(_TALLEST)]


def _figure(document: Any, drawn: Drawn, pictures: Sequence[bytes]) -> None:
    for png in pictures:
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.keep_with_next = png is pictures[-1]
        picture = paragraph.add_run().add_picture(BytesIO(png), Mm(FULL_WIDTH))
        picture._inline.attrib.update(dict.fromkeys(("distL", "distR"), "0"))
        picture._inline.docPr.set("descr", printable(drawn.title))
    caption = _caption(document, drawn, drawn.title, drawn.caption).paragraph_format
    caption.space_before, caption.space_after, caption.keep_together = Pt(0), Pt(16), True

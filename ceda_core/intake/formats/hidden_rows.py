"""The rows that a workbook hides, by hand or with a filter. Its reader does not tell of them."""

import re
from io import BytesIO
from xml.etree.ElementTree import ParseError, fromstring, iterparse
from zipfile import BadZipFile, ZipFile

_ROW = re.compile(rb"<(?:\w+:)?row\s[^>]*\bhidden=.(?:1|true)[^>]*>")
_NUMBER = re.compile(rb"\sr=.(\d+)")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LAST_ROW = 2**20


def hidden_rows(data: bytes, sheet: str) -> tuple[int, ...]:
    """Their numbers, from 1, in an xlsx or ods file whose size has been checked."""
    try:
        with ZipFile(BytesIO(data)) as book:
            in_format = _in_ods if "content.xml" in book.namelist() else _in_xlsx
            return in_format(book, sheet)
    except (BadZipFile, KeyError, ParseError, ValueError):
        return ()


def _in_xlsx(book: ZipFile, sheet: str) -> tuple[int, ...]:
    sheets = fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    links = {s.get("name"): v for s in sheets for k, v in s.items() if k.endswith("}id")}
    parts = fromstring(book.read("xl/_rels/workbook.xml.rels"))
    target = {part.get("Id"): part.attrib["Target"] for part in parts}[links[sheet]]
    cells = book.read(target[1:] if target.startswith("/") else f"xl/{target}")
    rows = _ROW.findall(cells) if b"hidden=" in cells else ()
    return tuple(int(number[1]) for number in map(_NUMBER.search, rows) if number)


def _in_ods(book: ZipFile, sheet: str) -> tuple[int, ...]:
    content = book.read("content.xml")
    if not re.search(rb"visibility=.(collapse|filter)", content):
        return ()
    hidden, row = list[int](), 1
    for _, element in iterparse(BytesIO(content)):
        if element.tag == f"{_TABLE}table-row":
            end = row + int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if element.get(f"{_TABLE}visibility", "visible") != "visible":
                hidden += range(row, min(end, _LAST_ROW))
            row = end
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                break
            hidden, row = [], 1
    return tuple(hidden)

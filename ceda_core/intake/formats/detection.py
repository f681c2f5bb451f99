"""Telling a file's format from its first bytes, since an upload keeps no name."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import Enum

from ceda_core.errors import CedaError, LimitError, UnclearError

DAMAGED = "it is damaged or cut short. Copy or export it again."
LOCKED = "it is password-protected. Save a copy without the password."
EMPTY = "it is empty. Export it again with its data."
SAVE_AS_TABLE = "Save the data as CSV or as an Excel workbook."


class Format(Enum):
    """The kinds of file that hold a table."""

    TEXT = "text"
    WORKBOOK = "workbook"
    PARQUET = "Parquet"
    SPSS = "SPSS"
    STATA = "Stata"
    SAS = "SAS"
    SAS_TRANSPORT = "SAS transport"


_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": Format.WORKBOOK,
    rb"PAR1[\x00-\x08\x15]": Format.PARQUET,
    rb"\$FL[23]@": Format.SPSS,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": Format.STATA,
    rb"\x00{12}\xc2\xea\x81\x60": Format.SAS,
    rb"HEADER RECORD\*{7}LIB": Format.SAS_TRANSPORT,
}

_NOT_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|.{128}DICM\x02": "an image",
    rb"\{\\rtf": "a text document",
    rb"Rar!\x1a|7z\xbc\xaf|.{257}ustar[\x00 ]": "an archive other than zip or gzip",
    rb"RD[XA][23]\n|X\n\x00\x00\x00": "an R data file",
    rb"SQLite format 3|.{4}Standard (Jet|ACE) DB": "a database",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|table|\?xml)": "a web page or XML",
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"': "JSON",
}


def format_of(data: bytes) -> Format:
    """The format of unpacked content. Whatever has no known signature is taken for text."""
    start = data[:512]
    for signature, known in _SIGNATURES.items():
        if re.match(signature, start):
            return known
    if re.match(rb".{8}ENCRYPTEDSAV", start, re.DOTALL):
        raise CedaError(LOCKED)
    for signature, kind in _NOT_TABLES.items():
        if re.match(signature, start, re.DOTALL):
            raise CedaError(f"it is {kind}, not a table. {SAVE_AS_TABLE}")
    return Format.TEXT


@contextmanager
def open_to(*fields: str, sheets: Sequence[str] = ()) -> Iterator[None]:
    """Mark a refusal as one that the user may answer, by choosing how the file is read."""
    try:
        yield
    except CedaError as error:
        if isinstance(error, LimitError) or (str(error) == EMPTY and len(sheets) < 2):
            raise
        if isinstance(error, UnclearError):
            raise
        unclear = UnclearError(str(error))
        unclear.fields = ("sheet",) * (len(sheets) > 1) + (*fields, "decimal", "header_row")
        unclear.sheets = tuple(sheets)
        raise unclear from None

"""Unpacking gzip and zip files, never past the size limit."""

import gzip
import zlib
from dataclasses import dataclass, replace
from io import BufferedIOBase, BytesIO
from pathlib import PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from ceda_core.errors import CedaError
from ceda_core.intake.formats.detection import DAMAGED, EMPTY, LOCKED, SAVE_AS_TABLE
from ceda_core.intake.size import check_bytes

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "encrypted-package"}
_MANIFEST = "META-INF/manifest.xml"
_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".zip", ".parquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sav", ".zsav", ".dta", ".sas7bdat", ".xpt"),
}
_DEEPEST = 4


@dataclass(frozen=True)
class Content:
    """A file's bytes once unpacked."""

    data: bytes
    members: tuple[str, ...] = ()
    """The files to choose from, if an archive held several."""
    member: str | None = None


def unpack(data: bytes, member: str | None) -> Content:
    """Take off every layer of packing. Of several files, take `member`, or else the largest."""
    content = Content(data)
    try:
        for _ in range(_DEEPEST):
            if content.data.startswith(b"\x1f\x8b"):
                content = replace(
                    content, data=_drain(gzip.GzipFile(fileobj=BytesIO(content.data)))
                )
            elif content.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                archive = ZipFile(BytesIO(content.data))
                if _is_workbook(archive):
                    return content
                content = _from_zip(archive, content, member)
            else:
                return content
    except CedaError:
        raise
    except NotImplementedError:
        raise CedaError("it is packed in an unusual way. Unpack it first.") from None
    except (BadZipFile, EOFError, OSError, ValueError, zlib.error):
        raise CedaError(DAMAGED) from None
    raise CedaError("it holds archives within archives. Unpack it first.")


def _drain(stream: IO[bytes] | BufferedIOBase) -> bytes:
    unpacked = BytesIO()
    with stream:
        while block := stream.read(1 << 22):
            unpacked.write(block)
            check_bytes(unpacked.tell())
    return unpacked.getvalue()


def _is_workbook(archive: ZipFile) -> bool:
    """Tell a workbook from a plain archive, and refuse a zip that is neither."""
    names = set(archive.namelist())
    if any(entry.flag_bits & 1 for entry in archive.infolist()):
        raise CedaError(LOCKED)
    if names & _WORKBOOK_PARTS:
        check_bytes(sum(entry.file_size for entry in archive.infolist()))
        if _MANIFEST in names and b"encryption-data" in _drain(archive.open(_MANIFEST)):
            raise CedaError(LOCKED)
        # The spreadsheet library would unpack past the sizes that the archive declares.
        if archive.testzip():
            raise CedaError(DAMAGED)
        return True
    if names & {"[Content_Types].xml", "Index/Document.iwa"}:
        raise CedaError(f"it is a Word, PowerPoint or Numbers document. {SAVE_AS_TABLE}")
    return False


def _from_zip(archive: ZipFile, outer: Content, member: str | None) -> Content:
    files = [entry for entry in archive.infolist() if not entry.is_dir() and not _hidden(entry)]
    tables = [f for f in files if PurePosixPath(f.filename).suffix.lower() in _TABLE_SUFFIXES]
    choices = {entry.filename: entry for entry in tables or files}
    if not choices:
        raise CedaError(EMPTY)
    chosen = max(choices.values(), key=lambda entry: entry.file_size)
    if len(choices) > 1 and not outer.members:
        if member is not None and member not in choices:
            raise CedaError(f"it holds no file “{member}”. Choose from {', '.join(choices)}.")
        chosen = choices[member] if member else chosen
        outer = replace(outer, members=tuple(choices), member=chosen.filename)
    check_bytes(chosen.file_size)
    return replace(outer, data=_drain(archive.open(chosen)))


def _hidden(entry: ZipInfo) -> bool:
    """Whether this is one of the files that macOS and Office leave beside the real ones."""
    return PurePosixPath(entry.filename).name.startswith((".", "~$"))

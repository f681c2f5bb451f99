"""The data sets in a SAS transport file, which are chosen from as a workbook's sheets are."""

import re
from itertools import pairwise

from ceda_core.errors import CedaError
from ceda_core.intake.formats.archives import Content
from ceda_core.intake.formats.detection import DAMAGED

_RECORD = 80
_LIBRARY_HEADER = 3 * _RECORD
_HEADER = re.compile(rb"HEADER RECORD\*{7}(MEMBER  |MEMBV8  |LIBRARY |LIBV8   )HEADER RECORD!{7}")


def one_member(data: bytes, member: str | None) -> Content:
    """A transport file that holds only `member`, or else only the largest data set."""
    # A transport file does not state its rows, so only its length can show that it is cut short.
    if len(data) % _RECORD:
        raise CedaError(DAMAGED)
    starts = [found.start() for found in _HEADER.finditer(data) if found.start() % _RECORD == 0]
    library, members = data[:_LIBRARY_HEADER], dict[str, tuple[bytes, int, int]]()
    for start, end in pairwise([*starts, len(data)]):
        kind = data[start + 20 : start + 26]
        if kind.startswith(b"LIB"):
            library = data[start : start + _LIBRARY_HEADER]
            continue
        at = start + 2 * _RECORD + 8
        name = data[at : at + (32 if kind == b"MEMBV8" else 8)].decode("latin-1").strip(" \0")
        name = name if name and name not in members else f"{name} ({len(members) + 1})".strip()
        members[name] = library, start, end
    if len(members) < 2:
        return Content(data)
    if member is not None and member not in members:
        raise CedaError(f"it has no data set “{member}”. Choose from {', '.join(members)}.")
    chosen = member or max(members, key=lambda name: members[name][2] - members[name][1])
    library, start, end = members[chosen]
    return Content(library + data[start:end], tuple(members), chosen)

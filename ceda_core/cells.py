"""How a cell spells a number, and how it says that it has no value."""

import re
from functools import cache


def words(listed: str) -> frozenset[str]:
    """The words between the bars."""
    return frozenset(listed.split("|"))


MISSING_MARKS = words("|.|na|n/a|nan|null|#n/a|#div/0!|#value!|#num!|#ref!|#null!|#name?")
"""What programs write for an empty cell. Among a file's numbers they are read without a note."""
MISSING_WORDS = MISSING_MARKS - {""} | words("n.a.|<na>|?")
"""With what people write: missing in a column of any kind."""
EMPTY_NUMBERS = MISSING_WORDS | words("|-|--|–|—|none")
"""With what is missing among numbers or dates, but may be a category elsewhere."""
UNKNOWN_ANSWERS = words(
    "unknown|unk|not known|missing|don't know|dont know|do not know|not sure|refused|no answer|"
    "no data|not recorded|not reported|not available|not applicable|not assessed|not done|"
    "not stated|not tested|not evaluable|pending|[not available]|[unknown]"
)
"""Answers that are a level of a feature, but say nothing about an outcome."""
NO_NUMBER = EMPTY_NUMBERS | UNKNOWN_ANSWERS | words("nd|inf|-inf")
"""All the words that leave a column of numbers one of numbers."""

OTHER_MARK = {".": ",", ",": "."}
SPACING = " \u00a0\u202f\u2009'’"
"""What may stand between thousands, beside the mark that is not the decimal one."""
_PLAIN = {
    decimal: str.maketrans(f"{decimal}−", ".-", other + SPACING)
    for decimal, other in OTHER_MARK.items()
}


def number_pattern(decimal: str, *, loose: bool = True, grouped: bool = True) -> str:
    """The grammar of a number with this decimal mark, for Python's `re` and for Arrow alike.

    `loose` admits "007" and "5.", which may be codes. `grouped` admits marks between thousands.
    """
    whole = "[0-9]+" if loose else "0|[1-9][0-9]*"
    if grouped:
        for marks in (OTHER_MARK[decimal], SPACING):
            whole += f"|[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+"
    fraction = f"[{decimal}][0-9]+"
    ending = rf"{fraction}|\." if loose and decimal == "." else fraction
    return f"[-+−]?(?:(?:{whole})(?:{ending})?|{fraction})(?:[eE][-+]?[0-9]+)?"


@cache
def _grammar(decimal: str, grouped: bool) -> re.Pattern[str]:
    return re.compile(number_pattern(decimal, grouped=grouped))


def as_number(text: str, decimal: str = ".", *, grouped: bool = False) -> float | None:
    """The number that a text spells, if it is one.

    >>> as_number("−2.5"), as_number("1.250,5", ",", grouped=True), as_number("nan")
    (-2.5, 1250.5, None)
    """
    spelled = _grammar(decimal, grouped).fullmatch(text)
    return float(text.translate(_PLAIN[decimal])) if spelled else None

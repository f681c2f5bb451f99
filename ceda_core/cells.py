"""How a cell spells a number, and how it says that it has no value."""

import re
from collections.abc import Iterable
from functools import cache


def words(listed: str) -> frozenset[str]:
    """The words between the bars."""
    return frozenset(listed.split("|"))


MISSING_MARKS = words("|.|na|n/a|nan|null|#n/a|#div/0!|#value!|#num!|#ref!|#null!|#name?")
"""What programs write for an empty cell. Among a file's numbers they are read without a note."""
MISSING_WORDS = MISSING_MARKS - {""} | words(r"n.a.|<na>|?|'--|\n")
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

INVISIBLE = dict.fromkeys([*range(9), *range(14, 28), 0x7F, 0xAD, 0x200B, 0x200E, 0x200F, 0xFEFF])
"""For `str.translate`: characters that take no room, so that nobody means anything by them."""
_PLACEHOLDER = re.compile(r"(?:[^\w+<>≤≥]|_)+|\[\D*\]|\.[a-z]")
_CODE_LIST = re.compile(r"\d\d?(?:, ?[1-9]\d?)*")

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


def is_no_number(text: str) -> bool:
    """Whether a text stands in for a number that is absent: "n/a", "***", "[Not Available]"."""
    word = text.casefold()
    return word in NO_NUMBER or _PLACEHOLDER.fullmatch(word) is not None


def are_code_lists(texts: Iterable[str], decimal: str) -> bool:
    """Whether distinct texts list the codes of ticked answers, and have no decimal commas.

    No answer is ticked twice, and forms mostly list them in order. Measurements would also have
    values such as 2,2 and 3,1. It takes more to show this where the comma is the decimal mark.

    >>> are_code_lists(["1", "1,3", "2,3", "1,2"], "."), are_code_lists(["1,3", "2,2", "3,1"], ".")
    (True, False)
    """
    lists = []
    for text in texts:
        if not _CODE_LIST.fullmatch(text):
            return False
        if "," in text:
            lists.append([int(code) for code in text.split(",")])
    if any(len(set(codes)) < len(codes) for codes in lists):
        return False
    if any(len(codes) > 2 for codes in lists):
        return True
    firsts = {codes[0] for codes in lists} - {0}
    if all(0 < first < second for first, second in lists):
        pairs, starts = (3, 2) if decimal == "." else (6, 3)
        return len(lists) >= pairs and len(firsts) >= starts
    return decimal == "." and len(lists) >= 8 and firsts == {codes[1] for codes in lists}

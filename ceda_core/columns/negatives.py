"""Negative numbers as ledgers write them: "(2.5)" and "2.5-"."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import numbers
from ceda_core.columns.vocabulary import narrow

_SIZE = r"[.,]?\d[^()]*?"
_MARKED = re.compile(rf"[$€£]? ?\( ?([$€£]? ?{_SIZE}) ?\) ?[%$€£]?|([$€£]? ?{_SIZE}) ?[-−–]")
_ENDINGS = tuple(")-−–%$€£）－")
_MONEY = str.maketrans("", "", "$€£")


@dataclass(frozen=True)
class Negatives:
    """One entry for each of a column's distinct texts."""

    marked: NDArray[np.bool_]
    """Which are a number in brackets, or a number before a minus."""
    texts: NDArray
    """The texts, with a leading minus in place of those marks."""
    evident: bool
    """Whether the column leaves the marks no other likely meaning."""


def find_negatives(texts: NDArray, decimal: str, few: int) -> Negatives | None:
    """The marked numbers in a column that is mostly numbers, or None if there are none.

    Up to `few` distinct whole numbers may be a scale and not a measurement.
    """
    found = {
        at: match[1] or match[2]
        for at, text in enumerate(texts)
        if text.endswith(_ENDINGS) and (match := _MARKED.fullmatch(narrow(text)))
    }
    if not found:
        return None
    signed, marked = texts.copy(), np.zeros(len(texts), bool)
    for at, size in found.items():
        signed[at], marked[at] = f"-{size.translate(_MONEY).strip()}", True
    values = numbers.parse(signed.tolist(), decimal, units=len(texts) > few).numbers
    known = np.isfinite(values)
    marked &= known
    if not marked.any() or known.sum() < len(texts) / 2:
        return None
    # "4-" beside "4+" is a grade, and "65-" beside "18-64" is a band of ages.
    graded = any(re.search(r"\d ?(\+$|[-–] ?\d)", text) for text in texts[~known])
    scale = known.sum() <= few and (values[known] % 1 == 0).all()
    evident = not graded and not scale and _cross_zero(values[marked], values[known & ~marked])
    return Negatives(marked, np.where(marked, signed, texts), evident)


def _cross_zero(marked: NDArray, plain: NDArray) -> bool:
    """Whether the marked and the plain numbers meet at zero, as parts of one measurement.

    Brackets also mark estimates: "(45)" among ages would lie far from all the others. And a column
    that writes some negatives with a leading minus means something else by its brackets.
    """
    if not len(plain) or plain.min() < 0:
        return False
    gap, span = plain.min() - marked.max(), plain.max() - marked.min()
    # The fewer the values, the wider the gaps that chance leaves between them.
    return bool(gap <= span * max(1 / 4, 3 / (len(marked) + len(plain))))

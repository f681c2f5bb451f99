"""Values that are known only to lie beyond a limit: "<0.01", "90+" and "Not detected"."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ceda_core.cells import words
from ceda_core.columns.column import Floats
from ceda_core.columns.numbers import Typed
from ceda_core.columns.vocabulary import fold, narrow

_SIZE = r"(?P<size>\d+(?:[.,]\d+)?)"
_UNIT = r"(?P<unit> ?[^\W\d]+)?"
_UP = "older|over|above|more|up|greater|higher|plus|más|mas|mais|più|oltre|älter|mehr|ouder|meer"
_OR = "or|and|&|et|ou|y|o|e|und|oder|en|of"
_FORMS = {
    re.compile(form, re.IGNORECASE): sign
    for form, sign in {
        rf"{_SIZE} ?(?:\+|plus){_UNIT}": "≥",
        rf"{_SIZE}{_UNIT}? ?(?:\+|以上|이상| (?:{_OR}) (?:{_UP}))": "≥",
        rf"(?:at least|ab|=>) ?{_SIZE}{_UNIT}": "≥",
        rf"(?:over|above|(?:more|older|greater) than|über|plus de|más de) {_SIZE}{_UNIT}": ">",
        rf"(?:under|below|(?:less|younger) than|unter|moins de|menos de) {_SIZE}{_UNIT}": "<",
        rf"{_SIZE}{_UNIT}? ?(?:以下| (?:or|and) (?:less|under|younger|below|fewer))": "≤",
    }.items()
}
_BELOW = re.compile(
    r"[<≤]=? ?\D+|(below|under|unter|sous|inf[ée]rieure?|bajo|por debajo|sotto|abaixo|onder) \D+"
    r"|(target |rna |dna )?(un|in|non?[- ]?|not |não |nao )d[eé]te[ck]?t\w+"
    r"|b?l?lo[dq]|b[dq]l|blq|tnd"
    r"|nicht (nachweisbar|nachgewiesen|messbar)|n\. ?n\.?|non rileva\w+|niet aantoonbaar"
    r"|neg\.?|n[eé]gati(ve?|f|vo|ef)|no growth|не обнаружен\w*|未检出|検出せず|불검출"
)
_ABOVE = re.compile(r"[>≥]=? ?\D+|(above|over|über) \D+|ulo?q|alq|tntc|too numerous\D*")
_WORDED = re.compile(r"(\d+)(?: [^\W\d]+\.?){2,4}")
_ZERO = words("nil|zero|never|kein|keine|nie|aucun|aucune|ninguno|ninguna|nessuno|nenhum|geen")


def with_signs(text: str) -> str:
    """An open range with its sign in front.

    >>> with_signs("90+"), with_signs("90 years or older"), with_signs("under 1")
    ('≥90', '≥90 years', '<1')
    """
    if not text[-1:].isdigit() or not text[:1].isdigit():
        for form, sign in _FORMS.items():
            if found := form.fullmatch(narrow(text)):
                return sign + found["size"] + (found["unit"] or "")
    return text


def with_words(typed: Typed, texts: NDArray, many: bool) -> tuple[Typed, NDArray[np.bool_]]:
    """Give a number to the words for "below the limit" and "above it". Also marks those for 0.

    Unless there are `many` values, a word such as "Negative" is a category as it stands.
    """
    measured = typed.numbers[np.isfinite(typed.numbers) & (typed.side == 0)]
    zero = np.zeros(len(texts), bool)
    if not len(measured):
        return typed, zero
    numbers, side, strict = typed.numbers.copy(), typed.side.copy(), typed.strict.copy()
    least, most = measured.min(), measured.max()
    # Programs write None for a blank. It is a count only where counts run down to it.
    counts = bool((measured % 1 == 0).all()) and 0 < least <= max(1, min(2, most / 10))
    for at in np.flatnonzero(np.isnan(numbers)):
        word = fold(texts[at])
        if (word in _ZERO and least >= 0 and many) or (word == "none" and counts):
            numbers[at], zero[at] = 0, True
        elif not many and word[:1] not in "<>":
            continue
        elif _BELOW.fullmatch(word):
            numbers[at], side[at], strict[at] = min(least, 0), -1, least <= 0
        elif _ABOVE.fullmatch(word):
            numbers[at], side[at], strict[at] = most, 1, True
        elif (found := _WORDED.fullmatch(word)) and 0 <= int(found[1]) - most <= (most - least) / 8:
            # In any language, words after the number that follows the highest make it the top.
            numbers[at], side[at], strict[at] = int(found[1]), 1, False
    return replace(typed, numbers=numbers, side=side, strict=strict), zero


def placed(typed: Typed) -> tuple[Floats, Floats]:
    """The numbers with each limit beyond every measured value, and the nearest that each may be."""
    numbers, known = typed.numbers, np.isfinite(typed.numbers)
    measured = numbers[known & (typed.side == 0)]
    digits = next((d for d in range(9) if (numbers[known].round(d) == numbers[known]).all()), 9)
    step = 10.0**-digits
    edges = (numbers + typed.side * typed.strict * step).round(9)
    low = np.minimum(edges, measured.min(initial=np.inf) - step)
    high = np.maximum(edges, measured.max(initial=-np.inf) + step)
    return np.select(
        [typed.side < 0, typed.side > 0], [low.round(9), high.round(9)], numbers
    ), edges

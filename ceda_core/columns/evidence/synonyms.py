"""Two answers in several spellings: TRUE, 1, Y and Yes."""

from collections.abc import Sequence

from ceda_core.cells import UNKNOWN_ANSWERS, words
from ceda_core.columns.vocabulary import NO, YES, fold

_SIDES = dict.fromkeys(YES | words("1.0|wahr|vrai|verdadero|vero|waar|verdadeiro"), "yes")
_SIDES |= dict.fromkeys(NO | words("0.0|falsch|faux|falso|onwaar"), "no")


def synonyms(texts: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """For a column of two answers, the commonest spelling of each text that has a commoner one.

    >>> synonyms(["No", "N", "1", "Yes", "Unknown"], [9, 2, 3, 8, 1])
    {'N': 'No', '1': 'Yes'}
    """
    folded = {text: fold(text) for text in texts if fold(text) not in UNKNOWN_ANSWERS}
    if len(folded) < 3:
        return {}
    present = set(folded.values())
    sides = {text: _side(word, present) for text, word in folded.items()}
    found = set(sides.values())
    if {"yes", "no"} <= found and present & {"yes", "no", "true", "false"}:
        # Another word, such as Maybe, stays as it is. Another code or initial casts doubt.
        if any(side not in ("yes", "no") and len(folded[t]) < 3 for t, side in sides.items()):
            return {}
        sides = {text: side for text, side in sides.items() if side in ("yes", "no")}
    elif len(found) != 2 or None in found or len(found & {"yes", "no"}) == 1:
        return {}
    rows = dict(zip(texts, counts, strict=True))
    # The commonest comes last, and of equally common ones the longest.
    best = {sides[text]: text for text in sorted(sides, key=lambda text: (rows[text], len(text)))}
    return {text: best[side] for text, side in sides.items() if text != best[side]}


def _side(word: str, present: set[str]) -> str | None:
    if word == "-" and "+" not in present:
        return None
    if word in _SIDES:
        return _SIDES[word]
    if word in ("t", "f") and {"t", "f"} <= present:
        return "yes" if word == "t" else "no"
    if len(word) > 1:
        return word if word[0] in present or len(present) == 3 else None
    # An initial stands for the one word that starts with it: M beside Male.
    full = [other for other in present if len(other) > 1 and other[0] == word]
    return _SIDES.get(full[0], full[0]) if len(full) == 1 and word.isalpha() else None

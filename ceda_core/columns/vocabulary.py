"""What the words in a column's values mean, where that is evident."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from natsort import natsort_keygen, ns

from ceda_core.cells import UNKNOWN_ANSWERS, words
from ceda_core.columns.evidence.scales import SCALES

YES = words("1|yes|y|true|positive|pos|+|present|checked|ja|oui|si|sí|sì|sim|tak|evet|да|是|はい")
NO = words(
    "0|no|n|false|negative|neg|-|absent|unchecked|nein|nee|nej|non|não|nao|nie|hayır|нет|否|いいえ"
)
DEAD = words("dead|died|death|deceased|expired")
EVENT = (
    YES
    | DEAD
    | words("event|relapse|relapsed|recurred|recurrence|progressed|progression")
    | words("case|cases|malignant|abnormal")
)
NO_EVENT = NO | words(
    "none|never|neither|alive|living|survived|survivor|control|controls|healthy|normal|benign|"
    "censored|censor|no event|event-free|event free|disease-free|disease free|diseasefree"
)

_ROMAN = {
    numeral: str(value)
    for value, numeral in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], 1)
}
_STAGE = re.compile(r"^((?:stage|grade|class|nyha|type) )?(ix|iv|vi{0,3}|i{1,3})(?=[abc]?\d?$)")
_RANGE = re.compile(
    r"(?:(?P<below><=?|≤|under|below|less than|up to)|(?P<above>>|over|above|more than)"
    r"|>=|≥|[\[(])? ?(?P<number>-?\d+(?:,\d{3})*(?:\.\d+)?)"
)
_CODE_PREFIX = re.compile(r"^\d+ ?[:=.,_-] ?(?=[^\W\d])")
_DENIAL = re.compile(r"(no|not|without)[ _-]|non")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_natural = natsort_keygen(alg=ns.IGNORECASE)


def fold(text: str) -> str:
    """The form in which a word is the same whatever its case, spaces, encoding or full stop."""
    text = " ".join(unicodedata.normalize("NFC", narrow(text)).split()).casefold()
    return text[:-1] if text.endswith(".") and text[-3:-1].isalpha() else text


def narrow(text: str) -> str:
    """Full-width digits and letters as plain ones. NFKC would also turn 10³ into 103."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def gist(text: str) -> str:
    """A value's word without the code before it: "1:DECEASED" gives "deceased"."""
    return _CODE_PREFIX.sub("", fold(text))


def is_event(word: str) -> bool:
    """Whether a value's gist names an event, or several as "recurred/progressed" does."""
    return EVENT.issuperset(re.split(" ?/ ?| or ", word))


def denied(word: str) -> str | None:
    """What a value's gist denies: "no stroke" gives "stroke"."""
    return _DENIAL.sub("", word, 1).strip(" _-") if _DENIAL.match(word) else None


def off_scale(gists: Sequence[str]) -> set[str]:
    """The values beside three or more steps of a scale that starts from nothing."""
    present = set(gists)
    steps = max((present.intersection(scale) for scale in SCALES), key=len)
    rest = {word for word in present - steps - NO_EVENT if not is_event(word)}
    return rest if len(steps) > 2 and steps & NO_EVENT else set()


def no_event(texts: Sequence[str]) -> int | None:
    """The position of the one value that evidently means "no event", if there is one."""
    gists = [gist(text) for text in texts]
    found = [at for at, word in enumerate(gists) if word in NO_EVENT]
    if not found:
        # "Non-small cell" is no reference, but "Nondemented" beside "Demented" is.
        found = [
            at for at, word in enumerate(gists) if word.startswith("no ") or denied(word) in gists
        ]
    # "N" beside "S", "E" and "W" is no answer to a question.
    if len(found) != 1 or (gists[found[0]] == "n" and "y" not in gists):
        return None
    return found[0]


def _step(word: str) -> str:
    return word.replace("’", "'").replace("_", " ").replace(", ", " ")


def _scale_of(known: set[str]) -> list[str] | None:
    """The scale that has all these words, or four of them and all but one."""
    if len(known) > 20:
        return None
    steps = set(map(_step, known))
    scale = max(SCALES, key=lambda scale: len(steps.intersection(scale)))
    shared = len(steps.intersection(scale))
    return scale if shared == len(steps) or shared == len(steps) - 1 >= 4 else None


def scale_order(texts: Sequence[str]) -> list[int]:
    """Positions that sort categories by an evident scale, else naturally; unknowns come last."""
    folded = [fold(text) for text in texts]
    known = {word for word in folded if word not in UNKNOWN_ANSWERS and word != "other"}
    scale = _scale_of(known)
    stages = sum(bool(_STAGE.match(word)) for word in known) > len(known) / 2

    def rank(at: int) -> tuple:
        word = folded[at]
        if word not in known:
            return 3, 0, 0, _natural(word)
        if scale:
            return (1, scale.index(_step(word)), 0, ()) if _step(word) in scale else (2, 0, 0, word)
        if stages:
            word = _STAGE.sub(lambda found: (found[1] or "") + _ROMAN[found[2]], word)
        if found := _RANGE.match(word):
            side = bool(found["above"]) - bool(found["below"])
            return 1, float(found["number"].replace(",", "")), side, (_natural(word), word)
        return 0 if word in NO_EVENT and len(word) > 1 else 2, 0, 0, (_natural(word), word)

    return sorted(range(len(texts)), key=rank)


def steps_in_order(texts: Sequence[str]) -> int:
    """How many of the first categories evidently follow one another, up a scale or down it."""
    steps = list(takewhile(lambda w: w not in UNKNOWN_ANSWERS and w != "other", map(fold, texts)))
    places: list[tuple[float, int]] = []
    if scale := _scale_of(set(steps)):
        known = takewhile(scale.__contains__, map(_step, steps))
        places = [(scale.index(word), 0) for word in known]
    for word in () if scale else steps:
        word = _STAGE.sub(lambda found: _ROMAN[found[2]], word)
        if not (found := _RANGE.match(re.sub(r"^(stage|grade|class|nyha) |[$€£]", "", word))):
            break
        side = bool(found["above"]) - bool(found["below"])
        places.append((float(found["number"].replace(",", "")), side))
    return len(places) if sorted(places) in (places, places[::-1]) else 0

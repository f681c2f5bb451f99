"""What an outcome's name says of which way is bad. Its values cannot say that."""

from ceda_core.columns.names import Pattern

_UNIT = r"\d+ ?(d|days?|w|weeks?|m|mo|months?|y|yrs?|years?)?"
_WHEN = f"( (at|to|after|by|until))?( ({_UNIT}|(hospital |icu )?discharge|follow ?up|end))?"


def _outcome(words: str) -> Pattern:
    return Pattern(f"((is|was|has|patient|{_UNIT}) )?({words}){_WHEN}( (flag|yn))?")


_GOOD = {
    "not surviving": _outcome(
        "survived?|survivor|(still |discharged )?alive|living|lived|überlebt|ueberlebt|lebt|"
        "vivo|vivant|sobrevivi[oó]|sobreviveu"
    ),
    "not recovering": _outcome("recovered|(full|good|complete) recovery"),
    "not being cured": _outcome("cured?"),
    "not healing": _outcome("healed"),
    "not improving": _outcome("improved"),
    "not responding": _outcome("responded|responder"),
    "no remission": _outcome("(in |complete )?remission"),
    "no success": _outcome("(treatment )?success(ful)?"),
    "a poor outcome": _outcome("(good|favou?rable) outcome"),
}
_MAY_BE_GOOD = _outcome(
    "survival|(alive|survived) status|cens|cnsr|censor(ed|ing)?|(event|disease|relapse) free"
)
_BAD_WHEN_LOW = Pattern(
    "(.* )?(mmse|moca|e ?gfr|lvef|ejection fraction|fev ?1?|fvc|cd ?4|barthel|karnofsky|apgar|gcs|"
    "qol|quality of life|birth ?weight|spo ?2|grip strength|gait speed|walk distance|bmd|hdl)( .*)?"
)


def absence_of(*called: str) -> str:
    """For a good outcome by one of its names, the event in words: "not surviving". Else ""."""
    found = (words for words, good in _GOOD.items() if any(name in good for name in called))
    return next(found, "")


def may_be_good(*called: str) -> bool:
    """Whether a yes under one of these names is the event in some tables and not in others."""
    return any(name in _MAY_BE_GOOD for name in called)


def is_bad_when_low(*called: str) -> bool:
    """Whether one of the names is that of a measure on which the sick are low."""
    return any(name in _BAD_WHEN_LOW for name in called)

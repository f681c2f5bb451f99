"""Whether a time is a stay in hospital, whose end rules out a death there."""

import re

import numpy as np
from numpy.typing import NDArray

from ceda_core.columns import names, vocabulary
from ceda_core.columns.column import Column

_STAY = names.Pattern(
    "(.* )?(los|length of (.* )?stay|(hospital|icu|inpatient) (stay|days)|bed days)( .*)?",
    "(.* )?(days|time) (in (hospital|icu)|to (death or )?discharge)( .*)?|stay( days)?",
    "(.* )?(verweildauer|liegedauer|estancia|séjour|sejour|degenza|ligduur)( .*)?",
)
_IN_HOSPITAL = names.Pattern(
    r"(.* )?((in ?)?hosp(ital)?|icu|inpatient) ?(death|died|dead|mort\w*|expire\w*|outcome)( .*)?",
    "(.* )?(death|died|dead|mortality|survived|alive) (in|at|to) (hospital|icu|discharge)( .*)?",
    "(.* )?discharge (status|disposition|outcome)|discharged alive",
)
_DISCHARGE = re.compile(r"discharge|\bhome\b|transferred|entlassen|\balta\b")
_SHORT_DAYS = 14


def is_discharge(text: str) -> bool:
    """Whether a status value says that the patient left the hospital alive."""
    gist = vocabulary.gist(text)
    return bool(_DISCHARGE.search(gist)) and not re.search(r"\b(not|died|dead|death)\b", gist)


def is_stay(time: Column, status: Column) -> bool:
    """Whether the columns' names or the status's values say that follow-up ends at discharge."""
    return (
        any(name in _STAY for name in (time.name, time.label))
        or any(name in _IN_HOSPITAL for name in (status.name, status.label))
        or any(map(is_discharge, status.texts()))
    )


def looks_like_stays(times: NDArray[np.float64], unit: str) -> bool:
    """Whether the times without the event are whole days: mostly few, with a long tail."""
    if unit not in ("", "days") or len(times) < 20 or (times % 1).any():
        return False
    early, middle, late = np.quantile(times, [0.02, 0.5, 0.95])
    return bool(early >= 1 and middle <= _SHORT_DAYS and late > 2.2 * middle)

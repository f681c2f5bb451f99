"""What a column's name says about its content, where that is evident."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_KEY = "id|ids|identifier|no|nr|num|number|code|key"
_PERSON = "patient|pat|pt|subject|subj|participant|person|respondent|individual"
_PLACE = "hospital|hosp|site|centre|center|clinic|inst|institution|practice|ward|region|county"
_UNIT = "days?|weeks?|wks?|months?|mos?|years?|yrs?"
_ENDPOINT = "os|pfs|dfs|rfs|efs|dss|pfi|dfi|ttp|mfs|dmfs"
_END = r"death|event|relapse|recur\w*|progression|censor\w*|last|outcome"
_FOLLOW = f"fup?|follow ?up|surv(ival)?|event|cens(or|oring)?|death|obs|last contact|{_ENDPOINT}"


@lru_cache(maxsize=1 << 17)
def spaced(name: str) -> str:
    """A name as lower-case words: "PatientID" and "patient_id" both give "patient id"."""
    return " ".join(_WORD.findall(name)).casefold()


class Pattern:
    """A family of column names, matched word by word."""

    def __init__(self, *forms: str) -> None:
        self._whole = re.compile("|".join(f"(?:{form})" for form in forms))

    def __contains__(self, name: str) -> bool:
        return self._whole.fullmatch(spaced(name)) is not None


PATIENT_ID = Pattern(
    f"(unique )?({_PERSON}) ?({_KEY}|nbr)",
    "pid|ptid|rid|mrn|seqn|usubjid|eid|naccid|nhs (no|number)|medical record (no|number)",
)
LIKELY_PATIENT_ID = Pattern("id", f"(record|study|case) ?({_KEY})", _PERSON)
IDENTIFIER = Pattern(r"(.* )?(id|uuid|guid|identifier)", r"unnamed \d+|index|row ?(names?|no)?")
CODE = Pattern(f"({_PLACE})( ?({_KEY}))?", r"(.* )?(code|zip|zipcode|postcode)", r"(.* )?icd( .*)?")
SITE = Pattern(
    "(study |trial )?(hospital|hosp|site|cent(re|er|ro)|clinic|inst(itution)?|practice|klinik|"
    "zentrum|h[oô]pital) ?(id|no|nr|num|number|code|name)?"
)
PERSONAL = Pattern(
    f"(({_PERSON}|first|last|full|family|given|middle|.* contact) ?)?name( first| last)?",
    r"surname|forename|initials|ssn|(.* )?(address|e ?mail|(tele)?phone)( \d+| number| no)?",
)
NOTES = Pattern(r"(.* )?(notes?|comments?|remarks?|free text)( \d+)?")
SURVEY_DESIGN = Pattern(
    r"wt(int|mec|saf|sa|sb|sc|dr|drd) ?(\d ?(yr|d)?|prp)|sdmvpsu|sdmvstra|psu|ststr",
    "llcpwt|finalwt|perwt|pweight|ipw|iptw",
    r"(samp|sampling|survey|svy|design|probability) ?(weights?|wt|wgt)",
)
REDCAP_SIGN = re.compile(r"^record[_ ]id$|^redcap_|___| \(choice=", re.IGNORECASE)
"""Found in some name of a REDCap export, whether it has the fields' names or their labels."""
REDCAP_FORM_STATUS = re.compile(r"_complete$|^complete\?( \(\d+\))?$", re.IGNORECASE)
DATE = Pattern(
    r"(.* )?(date|dob|dod|datum|fecha)( .*)?|.* dt|[a-z]*[^i]date",
    "(admitted|admission|discharged?|enrolled|diagnosed|operated|born|died|seen)( on| at)?",
)
FOLLOW_UP = Pattern(
    f"[dfrst]?time( ({_UNIT}))?|tte|days|weeks|months|person ?({_UNIT})|permth( .*)?|lenfol",
    f"(.* )?({_FOLLOW}) ?(time|length|duration|period|{_UNIT})( .*)?",
    f"(time|length|duration|{_UNIT}) (of )?({_FOLLOW}|followed|survived)( .*)?",
    f"(time|t|{_UNIT}) (to|until|2) (.* )?({_END})( .*)?",
    f"follow ?up|fu|(overall )?survival|{_ENDPOINT}",
    "age ?(at )?(death|event|exit|censoring|last .*)",
)
TIME_WORDS = re.compile(rf"time|\b({_UNIT}|to|until|at|of|age|t|tt|date)\b|^age")
"""What is left of a follow-up time's name without these is the endpoint that it belongs to."""
STATUS_WORDS = re.compile(r"\b(status|event|flag|ind|indicator|cens|censor|censored)\b")
DEATH = Pattern(
    r"(is |all cause |(in )?hospital )?(death|died|dead|deceased|mortality)"
    r"( (event|status|flag|\d+ ?(d|days?|y|yr|years?)?))?",
    "(patient s? ?)?vital status|mortstat",
)
OF_DEATH = Pattern(
    "(patient s? ?)?(primary |underlying )?(day|month|year|time|cause|place|reason|manner) "
    "(of |for )?death( .*)?",
    "(patient s? ?)?death (day|month|year|cause|place|reason)( .*)?",
)
MENTIONS_DEATH = Pattern(r"(.* )?(deaths?|died|dead|deceased|fatal|mortality|vital)( .*)?")
PREDICTED = Pattern(r"(.* )?(pred|predicted|prediction|prob|probability|p ?hat|fitted)( .*)?")
DEMOGRAPHIC = Pattern("((patient|diagnosis) )?(age|sex|gender)( (at (diagnosis|entry)|years?))?")
STAY = Pattern(f"((icu|hospital) )?(los|length of stay)( ({_UNIT}))?")
STATUS = Pattern(f"f?stat(us)?|event|outcome|cens|censor|censored|({_FOLLOW}) (status|event)")
RELAPSE = Pattern("relapse|recur(rence)?|progression")
INVERTED_STATUS = Pattern(r"(.* )?(cens|cnsr|censor\w*|alive|living|survived|survivor)( .*)?")
"""Status columns in which 1 may well mean that the event did not happen."""
AGE = Pattern("(.* )?age( .*)?")
VISIT_TIME = Pattern(
    f"(visit|wave|exam|assessment) ?(date|time|age|{_KEY}|{_UNIT})?",
    f"date|time|age( at visit)?|{_UNIT}|timepoint",
)


def unit_in(name: str) -> str:
    """The unit of time that a name spells out, or nothing."""
    found = re.search(rf"\b({_UNIT})\b", spaced(name))
    return {"d": "days", "w": "weeks", "m": "months", "y": "years"}[found[0][0]] if found else ""

"""Numbers as people read them, the same in pages, figures and reports."""

from typing import Any

# The cohort's own messages count things too, and it may not import from here.
from ceda_core.cohort.words import UNDEFINED as UNDEFINED
from ceda_core.cohort.words import count as count
from ceda_core.cohort.words import counted as counted
from ceda_core.cohort.words import defined as defined

SMALLEST_P = 0.001
_RISK = ("risk", "risk_low", "risk_high", "at_least")


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    """A fixed number of decimals, with a true minus sign and never "−0.000"."""
    if not defined(value):
        return UNDEFINED
    return f"{value:{'+' if signed else ''}z,.{decimals}f}".replace("-", "−")


def percent(share: float, decimals: int = 1, *, at_least: bool = False) -> str:
    """Like "22.7%". Rounding never turns a few into none, or most into all."""
    if not defined(share):
        return UNDEFINED
    if at_least:
        return f"at least {percent(share, decimals)}"
    shown, step = round(100 * share, decimals), 10**-decimals
    if shown == 0 and share > 0:
        return f"<{number(step, decimals)}%"
    if shown == 100 and share < 1:
        return f">{number(100 - step, decimals)}%"
    return f"{number(100 * share, decimals)}%"


def interval(low: float, high: float, decimals: int = 1) -> str:
    """An interval of shares: "20.9% to 24.8%"."""
    if not (defined(low) and defined(high)):
        return UNDEFINED
    return f"{percent(low, decimals)} to {percent(high, decimals)}"


def risk(share: float, low: float, high: float, at_least: bool = False, decimals: int = 1) -> str:
    """A risk with its interval: "22.7% (20.9% to 24.8%)"."""
    if not defined(share):
        return UNDEFINED
    return f"{percent(share, decimals, at_least=at_least)} ({interval(low, high, decimals)})"


def row_risk(row: Any, prefix: str = "", decimals: int = 1) -> str:
    """The risk in one row of a result's table."""
    share, low, high, at_least = (row[prefix + name] for name in _RISK)
    return risk(share, low, high, at_least, decimals)


def risks(table: Any, prefix: str = "") -> list[str]:
    """The risk in each row of a result's table."""
    return list(map(risk, *(table[prefix + name] for name in _RISK)))


def events_in(events: float, n: float) -> str:
    """What a risk rests on: "7 events in 41"."""
    return f"{counted(events, 'event')} in {count(n)}"


def p_value(value: float, undefined: str = "not tested") -> str:
    """Like "0.32", "0.049", "<0.001"."""
    if not defined(value):
        return undefined
    if value < SMALLEST_P:
        return f"<{SMALLEST_P}"
    return f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def shuffled_p(value: float, least: float, undefined: str = "not tested") -> str:
    """A p-value from shuffles, which cannot go below `least`: "≤0.010" when it is there."""
    text = p_value(value, undefined)
    return f"≤{text}" if SMALLEST_P <= value <= least * (1 + 1e-9) else text


def p_is(value: float) -> str:
    """A p-value inside a sentence: "p = 0.32", "p < 0.001"."""
    return f"p < {SMALLEST_P}" if value < SMALLEST_P else f"p = {p_value(value)}"

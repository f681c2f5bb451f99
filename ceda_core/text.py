"""Numbers and lists as people read them, the same in pages, figures and reports."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

UNDEFINED = "not estimable"
RARE = 0.03
"""An outcome with a lower overall risk is given per 1,000."""


@dataclass(frozen=True)
class Style:
    """A house style: how p-values, decimals and intervals are written."""

    name: str = "CEDA"
    to: str = " to "
    """What stands between the ends of an interval."""
    point: str = "."
    decimals: int = 1
    """Of a percentage."""
    p: str = "p"
    p_zero: bool = True
    """Whether a p-value has a zero before its point."""
    p_one: bool = True
    """Whether a p-value may be rounded up to 1."""
    finer_below: tuple[float, ...] = (0.1,)
    """A p-value has two decimals, and one more below each of these."""
    least_p: float = 0.001
    """A smaller p-value is only said to be below this."""


HOUSE = Style()
STYLES = {
    "ceda": HOUSE,
    "jama": Style("JAMA", to="-", p="P", p_zero=False, p_one=False, finer_below=(0.01,)),
    "lancet": Style("The Lancet", to="–", point="·", finer_below=(0.1, 0.01, 0.001), least_p=1e-4),
    "nejm": Style("NEJM", p="P", finer_below=(0.01,)),
}
_style = ContextVar("style", default=HOUSE)


@contextmanager
def styled(style: Style) -> Iterator[None]:
    """Write numbers in this style meanwhile. It changes no result."""
    token = _style.set(style)
    try:
        yield
    finally:
        _style.reset(token)


def between(low: str, high: str) -> str:
    """The ends of an interval. A dash could be misread beside a sign, so then it is "to"."""
    plain = low[:1].isdigit() and high[:1].isdigit()
    return f"{low}{_style.get().to if plain else ' to '}{high}"


def number(value: float, decimals: int = 3, *, signed: bool = False) -> str:
    """A fixed number of decimals, with a true minus sign and never "−0.000"."""
    if not defined(value):
        return UNDEFINED
    shown = f"{value:{'+' if signed else ''}z,.{decimals}f}"
    return shown.replace("-", "−").replace(".", _style.get().point)


def percent(share: float, decimals: int = 1, *, at_least: bool = False) -> str:
    """Like "22.7%". Rounding never turns a few into none, or most into all."""
    if not defined(share):
        return UNDEFINED
    if at_least:
        return f"at least {percent(share, decimals)}"
    decimals = _style.get().decimals if decimals == HOUSE.decimals else decimals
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
    return between(percent(low, decimals), percent(high, decimals))


def roughly(share: float) -> str:
    """A share that is known only to about a twentieth: "80%", "over 95%"."""
    if not defined(share):
        return UNDEFINED
    shown = 5 * round(20 * share)
    return {0: "under 5%", 100: "over 95%"}.get(shown, f"{shown}%")


def ratio(value: float, low: float, high: float) -> str:
    """A ratio with its interval: "1.56 (1.31 to 1.85)"."""
    if not defined(value):
        return UNDEFINED
    middle, *ends = (
        f"<{number(0.01, 2)}" if x < 0.005 else ">999" if x > 999 else number(x, 2)
        for x in (value, low, high)
    )
    return f"{middle} ({between(*ends)})"


def p_value(value: float, undefined: str = "not tested") -> str:
    """Like "0.32", "0.049", "<0.001"."""
    if not defined(value):
        return undefined
    value, style = float(value), _style.get()
    least, most = style.least_p, 1 if style.p_one else 0.99
    if value < least:
        sign, shown = "<", f"{least:g}".replace(".", style.point)
    else:
        decimals = 2 + sum(value < edge for edge in style.finer_below)
        # Rounding must not carry a p-value up to 0.05.
        decimals += decimals == 2 and value < 0.05 <= round(value, 2)
        sign, shown = ">" * (round(value, 9) > most), number(min(value, most), decimals)
    return sign + (shown if style.p_zero else shown.removeprefix("0"))


def shuffled_p(value: float, least: float, undefined: str = "not tested") -> str:
    """A p-value from shuffles, which cannot go below `least`: "≤0.010" when it is there."""
    text = p_value(value, undefined)
    return f"≤{text}" if value <= least * (1 + 1e-9) and text[0] != "<" else text


def p_heading() -> str:
    """For a column of p-values."""
    letter = _style.get().p
    return "p-value" if letter == HOUSE.p else f"{letter} value"


def p_is(value: float) -> str:
    """A p-value inside a sentence: "p = 0.32", "p < 0.001"."""
    shown = p_value(value)
    return f"{_style.get().p} {f'{shown[0]} {shown[1:]}' if shown[0] in '<>' else f'= {shown}'}"


def of_100(share: float, at_least: bool = False) -> str:
    """A risk as a natural frequency, without "of 100". It never rounds a few to none."""
    if at_least:
        return f"at least {min(round(100 * share), 99)}"
    if 0 < share < 0.005:
        return "fewer than 1"
    return "more than 99" if 0.995 <= share < 1 else f"{100 * share:.0f}"


def frequency(share: float, overall: float, at_least: bool = False) -> str:
    """Like "23 of 100" or, where the `overall` risk is rare, "4 per 1,000"."""
    if not overall < RARE:
        return f"{of_100(share, at_least)} of 100"
    if 0 < share < 0.0005 and not at_least:
        return "fewer than 1 per 1,000"
    shown = round(1000 * share) if share == 1 and not at_least else min(round(1000 * share), 999)
    return f"{'at least ' * bool(at_least)}{shown:,} per 1,000"


def defined(value: float | None) -> bool:
    """Whether there is a finite number to show."""
    return value is not None and math.isfinite(value)


def count(value: float) -> str:
    """Like "1,776"; a weighted count that is not whole keeps one decimal."""
    if not defined(value):
        return UNDEFINED
    return f"{value:,.1f}".removesuffix(".0").replace(".", _style.get().point)


def counted(value: float, noun: str, plural: str | None = None) -> str:
    """Like "1 patient", "1,776 patients"."""
    return f"{count(value)} {noun if value == 1 else plural or noun + 's'}"


def number_text(number: float) -> str:
    """A number as a level's name: "1", not "1.0", and "0.3" for 0.1 + 0.2."""
    if float(number).is_integer() and abs(number) < 1e18:
        return str(int(number))
    text = f"{number:.12g}"
    return np.format_float_positional(float(text), trim="-") if "e" in text else text


def in_sentence(label: str) -> str:
    """A label as it reads after "Risk of". Acronyms and proper names keep their capitals."""
    first = label.split(" ")[0]
    ordinary = first.isalpha() and first.istitle() and len(first) > 2
    return label[0].lower() + label[1:] if ordinary else label


def listing(items: Iterable[object], most: int = 8, *, last: str = ", ") -> str:
    """The first few items and how many more there are: "Age, Sex and 3 more".

    `last` stands before the final item of a list that is complete.
    """
    shown = [str(item) for item in items]
    if len(shown) > most:
        shown, last = [*shown[:most], f"{len(shown) - most:,} more"], " and "
    return last.join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def capitalised(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]

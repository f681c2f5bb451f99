"""Plotly's labels as plain lines, measured and wrapped in the fonts of this machine."""

import html
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font, LoadFlags

SIZE, LEADING = 8.0, 9.8
"""Of all text, in points. Journals accept none smaller."""
KEY = 22.0
"""The room for a sample of a line."""
_PREFERRED = ("Arial", "Helvetica", "Liberation Sans")
_BUNDLED = "DejaVu Sans"
_SAMPLE = re.compile(r"\s*<span style='color:(#\w+)'>(.)+?</span>")


class TextLine(NamedTuple):
    """One line of a label."""

    text: str
    bold: bool = False


Label = list[TextLine]


def parsed(markup: object) -> Label:
    """The lines of a label. One that starts in bold is bold."""
    lines, bold = [], 0
    for line in _SAMPLE.sub("", str(markup)).split("<br>"):
        plain = html.unescape(re.sub("<[^>]*>", "", line))
        plain = "".join(
            " " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in plain
        ).strip(" ")
        lines.append(TextLine(plain, bold > 0 or bool(re.match("(<span[^>]*>)?<b>", line))))
        bold += line.count("<b>") - line.count("</b>")
    return [line for line in lines if line.text]


def sample(markup: object) -> tuple[str, str] | None:
    """The colour and the sign of the series that a label is the key to, if it is one."""
    found = _SAMPLE.search(str(markup))
    return (found[1], found[2]) if found else None


@cache
def _installed() -> tuple[str, ...]:
    """The font families, in the order in which they are tried for a letter."""
    names = {font.name for font in font_manager.fontManager.ttflist}
    first = [*[name for name in _PREFERRED if name in names][:1], _BUNDLED]
    others = (name for name in names - set(first) if not name.startswith("Last Resort"))
    return (*first, *sorted(others, key=lambda name: ("Sans" not in name, name)))


@cache
def _font(family: str, bold: bool) -> FT2Font:
    wanted = font_manager.FontProperties(family=[family], weight="bold" if bold else "normal")
    font = FT2Font(font_manager.findfont(wanted))
    font.set_size(100, 72)
    return font


@cache
def _letter(letter: str, bold: bool) -> tuple[str, float]:
    """The first family that has a letter, and its width there."""
    for family in _installed():
        try:
            font = _font(family, bold and family in (_installed()[0], _BUNDLED))
        except (OSError, RuntimeError):
            continue  # A font of pictures has no outlines to scale.
        if font.get_char_index(ord(letter)):
            glyph = font.load_char(ord(letter), LoadFlags.NO_HINTING)
            return family, glyph.linearHoriAdvance / 65536 * SIZE / 100
    return _BUNDLED, 1.2 * SIZE


def families(line: TextLine) -> list[str]:
    """The fonts that a line needs."""
    needed = {_installed()[0], *(_letter(letter, line.bold)[0] for letter in line.text)}
    return sorted(needed, key=_installed().index)


def _length(text: str, bold: bool) -> float:
    return sum(_letter(letter, bold)[1] for letter in text)


def width(label: Label) -> float:
    """Of its longest line, in points."""
    return max((_length(*line) for line in label), default=0)


def narrowest(label: Label) -> float:
    """The width of its longest word."""
    return width([TextLine(word, line.bold) for line in label for word in line.text.split()])


def joined(label: Label) -> Label:
    """On one line."""
    return [TextLine(" ".join(line.text for line in label), label[0].bold)] if label else []


def wrapped(label: Label, most: float) -> Label:
    """With no line wider than `most`. A word is broken only if it does not fit by itself."""
    lines = []
    for text, bold in label:
        line = ""
        for word in re.findall(r"\s*[^\s–]*–|\s*[^\s–]+(?: [▲▼]$)?", text):
            for piece in [word] if _length(word.strip(), bold) <= most + 0.01 else word:
                if line and _length(line + piece, bold) > most + 0.01:
                    lines.append(TextLine(line.strip(), bold))
                    line = ""
                line = (line + piece).lstrip()
        lines.append(TextLine(line, bold))
    return lines

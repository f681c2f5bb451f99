"""What a document is made of. Every writer gets these, and decides nothing about their content."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import pandas as pd
import plotly.graph_objects as go

from ceda_core import text
from ceda_core.recipe import Pin
from ceda_core.report.findings import Finding

Column = tuple[Any, ...]
"""A function that words a cell, then the columns of a frame that it is given."""
_MOST_COLUMNS = 7
"""Columns of figures that fit across a page."""
_LETTERS = 118


class Row(NamedTuple):
    """A printed row. With a single cell it heads the indented rows below it."""

    cells: tuple[str, ...]
    indented: bool = False


class PrintedTable(NamedTuple):
    """A table in words, or as much of one as fits across a page."""

    header: tuple[str, ...]
    rows: tuple[Row, ...]
    labels: int
    """How many columns, from the left, hold words and not figures."""

    @property
    def shares(self) -> list[float]:
        """Each column's share of the width. Figures get the room not to wrap, if there is any."""
        full = [row.cells for row in self.rows if len(row.cells) == len(self.header)]
        widths = []
        for at, (heading, *cells) in enumerate(zip(self.header, *full, strict=True)):
            longest = max(map(len, cells), default=0)
            word = max(map(len, heading.split()), default=0) + 1
            widths.append(2 + max(min(word, 14), min(longest, 44 if at < self.labels else 26)))
        if sum(widths) > _LETTERS and self.labels < len(widths):  # Words can wrap.
            widths[1 : self.labels] = (min(each, 13) for each in widths[1 : self.labels])
        widths[0] = min(widths[0], max(_LETTERS - sum(widths[1:]), 22))
        return [width / sum(widths) for width in widths]


@dataclass(frozen=True, eq=False)
class Table:
    """Exact figures for the workbook, and the same in words for a page."""

    key: str
    """Its name in a recipe."""
    title: str
    """Its short name, which is also its sheet's."""
    caption: str
    note: str
    frame: pd.DataFrame
    grids: tuple[PrintedTable, ...]
    percents: frozenset[str] = frozenset()
    """The frame's columns that hold shares."""
    section: str = "Tables"
    number: str = ""

    @classmethod
    def of(
        cls,
        title: str,
        caption: str,
        note: str,
        frame: pd.DataFrame,
        columns: Mapping[str, Column] | None = None,
        *,
        labels: int = 1,
        nested: bool = False,
        most: int = 150,
        key: str = "",
        **fields: Any,
    ) -> Self:
        """Print the first `labels` columns and then `columns`, by default all the others.

        If `nested`, the second column is indented under the first, and is not one of `labels`.
        """
        if len(frame) > most:
            note += f" The first {most} are shown; the workbook has {len(frame):,}."
        names, stub = list(map(str, frame.columns)), labels + nested
        columns = columns or {name: (text.count, name) for name in names[stub:]}
        header, records = (*names[:labels], *columns), frame.head(most).to_dict("records")
        lines = [
            (*(row[name] for name in names[:stub]), *(_cell(row, *c) for c in columns.values()))
            for row in records
        ]
        rows = list(_nested(lines) if nested else map(Row, lines))
        key, grids = key or title.lower().replace(" ", "-"), (*_grids(header, rows, labels),)
        return cls(key, title, caption, note.strip(), frame, grids, **fields)

    @property
    def label(self) -> str:
        """Like "Table 1"."""
        return f"Table {self.number}"


def _cell(row: Mapping, write: Callable[..., str], *names: str) -> str:
    """A first value in words, such as "hidden", stands for the whole cell."""
    first = row[names[0]]
    return first if isinstance(first, str) else write(*(row[name] for name in names))


def _nested(lines: Sequence[tuple[str, ...]]) -> Iterator[Row]:
    for name, block in groupby(lines, lambda line: line[0]):
        own = [line[1:] for line in block]
        if len(own) == 1:
            yield Row((", ".join(filter(None, [name, own[0][0]])), *own[0][1:]))
        else:
            yield Row((name,))
            yield from (Row(line, indented=True) for line in own)


def _grids(header: tuple[str, ...], rows: list[Row], labels: int) -> Iterator[PrintedTable]:
    def cut(cells: tuple[str, ...], start: int) -> tuple[str, ...]:
        return cells[:labels] + cells[labels + start :][:size]

    figures = len(header) - labels
    size = -(-figures // -(-figures // _MOST_COLUMNS)) if figures else 1
    for start in range(0, figures or 1, size):
        own = (row._replace(cells=cut(row.cells, start)) for row in rows)
        yield PrintedTable(cut(header, start), tuple(own), labels)


@dataclass(frozen=True, eq=False)
class Drawn:
    """A figure and its caption or, without a figure, the reason."""

    key: str
    title: str
    caption: str
    figure: go.Figure | None = None
    pin: Pin | None = None
    section: str = "Figures"
    number: str = ""

    @property
    def label(self) -> str:
        """Like "Figure 1"."""
        return f"Figure {self.number}"


class Paragraph(NamedTuple):
    """Sentences under a heading, with the keys of the tables and figures that bear them out."""

    heading: str
    text: str
    cites: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Prose:
    """A section of running text."""

    key: str
    section: str
    paragraphs: tuple[Paragraph, ...]

    @property
    def title(self) -> str:
        """Its name in a list of parts."""
        return self.section

    def citing(self, labels: Mapping[str, str]) -> Self:
        """With a pointer to each cited part that the document has."""
        paragraphs = []
        for heading, words, cites in self.paragraphs:
            if found := _cited([labels[k] for k in labels if k in cites]):
                words += f" See {found}."
            paragraphs.append(Paragraph(heading, words))
        return replace(self, paragraphs=tuple(paragraphs))


def _cited(labels: Sequence[str]) -> str:
    """Like "Tables 3 and 4, and Figure 1"."""
    kinds = []
    for kind, own in groupby(
        sorted(labels, key=lambda each: each[0], reverse=True), lambda each: each.split()[0]
    ):
        numbers = [each.split()[1] for each in own]
        kinds.append(f"{kind}{'s' * (len(numbers) > 1)} {text.listing(numbers, last=' and ')}")
    return (", and " if " and " in "".join(kinds) else " and ").join(kinds)


@dataclass(frozen=True, eq=False)
class Overview:
    """The findings in plain words."""

    findings: tuple[Finding, ...]
    key = "findings"
    title = section = "Findings"


Part = Overview | Prose | Table | Drawn

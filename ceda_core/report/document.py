"""A finished report: its parts in order, and the files that it can be saved as."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import Self

import pandas as pd

from ceda_core import text
from ceda_core.display import Result
from ceda_core.errors import CedaError
from ceda_core.recipe import Sharing
from ceda_core.report.checklist import Checklist
from ceda_core.report.findings import Finding
from ceda_core.report.parts import Drawn, Overview, Part, Prose, Table

WRITERS = {
    ".html": "html",
    ".htm": "html",
    ".docx": "word",
    ".pdf": "pdf",
    ".xlsx": "workbook",
    ".zip": "bundle",
}
"""The module of `writers` for each ending. They are slow to import, so each waits for its use."""


def ending_of(path: Path) -> str:
    """A file's ending, if a report can be saved under it."""
    if (ending := path.suffix.lower()) not in WRITERS:
        raise CedaError(
            f"{path} must end in .html, .docx or .pdf for the report, in .xlsx for its tables, or "
            "in .zip for its figures."
        )
    return ending


def style_of(sharing: Sharing) -> text.Style:
    """The house style that a recipe asks for."""
    return replace(text.STYLES[sharing.style], decimals=sharing.decimals)


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """Sentences, tables and figures, none of which holds a hidden count."""

    title: str
    source: str
    hiding: str
    everything: tuple[Part | Checklist, ...]
    """Every part that could go in, in the usual order. They share one ledger."""
    sharing: Sharing

    def arranged(self, sharing: Sharing) -> Self:
        """With these choices of order, of parts to leave out and of the figures' width."""
        chosen = sharing.model_dump(include={"order", "left_out", "figure_width"})
        return replace(self, sharing=self.sharing.model_copy(update=chosen))

    @cached_property
    def offered(self) -> tuple[Part | Checklist, ...]:
        """Every part in the chosen order, whether or not it is left out."""
        parts = {part.key: part for part in self.everything}
        keys, place = [key for key in dict.fromkeys(self.sharing.order) if key in parts], 0
        for key in parts:
            if key not in keys:
                keys.insert(place, key)
            place = keys.index(key) + 1
        return tuple(parts[key] for key in keys)

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """What the document holds, with its tables and figures numbered and cited."""
        counts: Counter[str] = Counter()
        kept, labels = [], {}
        for part in (part for part in self.offered if part.key not in self.sharing.left_out):
            if not isinstance(part, Overview | Prose):
                prefix = "S" * (part.section == "Supplement")
                counts[series := f"{isinstance(part, Drawn)}{prefix}"] += 1
                part = replace(part, number=f"{prefix}{counts[series]}")
            labels[part.key] = getattr(part, "label", part.title)
            kept.append(part)
        return tuple(p.citing(labels) if isinstance(p, Prose | Checklist) else p for p in kept)

    def sections(self) -> Iterator[tuple[str, Sequence[Part]]]:
        """Each heading, with the parts below it."""
        return ((name, list(own)) for name, own in groupby(self.parts, lambda part: part.section))

    @property
    def tables(self) -> tuple[Table, ...]:
        """Its tables, in order."""
        return tuple(part for part in self.parts if isinstance(part, Table))

    @property
    def figures(self) -> tuple[Drawn, ...]:
        """Its figures, in order."""
        return tuple(part for part in self.parts if isinstance(part, Drawn))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What the Findings page says, as far as small counts allow."""
        return next(part.findings for part in self.everything if isinstance(part, Overview))

    @property
    def methods(self) -> str:
        """The methods as plain text."""
        prose = next(p for p in self.everything if isinstance(p, Prose) and p.key == "methods")
        return "\n\n".join(paragraph.text for paragraph in prose.paragraphs)

    def file(self, ending: str) -> bytes:
        """The content of a file with this ending, such as ".docx"."""
        name = WRITERS[ending_of(Path(f"report{ending}"))]
        with text.styled(style_of(self.sharing)):
            return import_module(f"ceda_core.report.writers.{name}").write(self)

    def html(self) -> str:
        """One page that needs no other file and no network."""
        return self.file(".html").decode()

    def workbook(self) -> bytes:
        """An Excel workbook with the text, and a sheet for each table."""
        return self.file(".xlsx")

    def save(self, path: str | Path) -> None:
        """Write .html, .docx or .pdf; the tables as .xlsx; or the figures as .zip."""
        path = Path(path)
        content = self.file(ending_of(path))
        try:
            path.write_bytes(content)
        except OSError as error:
            raise CedaError(f"{path} cannot be written: {error.strerror}.") from None

    def _heading(self) -> str:
        return f"Report: {self.title}"

    def _preview(self) -> pd.DataFrame:
        return pd.DataFrame({"finding": [f.headline for f in self.findings]})

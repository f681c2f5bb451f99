"""How results show themselves in a terminal and in a notebook."""

import html
from functools import singledispatch
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ceda_core.text import counted

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_TEXT_ROWS, _HTML_ROWS = 5, 10


class Result:
    """Shows a heading and the first rows of a `table`. A dataclass needs `repr=False` for it."""

    shown: ClassVar[tuple[str, ...]] = ()
    """The columns that matter most; by default the first few."""

    def _preview(self) -> pd.DataFrame:
        return getattr(self, "table")  # noqa: B009  # A field in some results, a property in others.

    def _heading(self) -> str:
        return f"{type(self).__name__}: {counted(len(self._preview()), 'row')} in .table"

    def _remarks(self) -> tuple[str, ...]:
        """A result's `design`, if it keeps one, has the study's sentences on it."""
        return getattr(self, "design", ())

    def _head(self, rows: int) -> pd.DataFrame:
        table = self._preview().head(rows)
        columns = [name for name in self.shown if name in table]
        return (table[columns] if columns else table.iloc[:, :7]).map(_cell)

    def __repr__(self) -> str:
        head = self._head(_TEXT_ROWS)
        rows = "" if head.empty else f"\n{head.to_string(max_colwidth=40)}"
        notes = "".join(f"\nNote: {note}" for note in self._remarks())
        return f"{self._heading()}{notes}{rows}"

    def _repr_html_(self) -> str:
        head = self._head(_HTML_ROWS)
        rows = "" if head.empty else head.to_html(border=0)
        notes = "".join(f"<p>Note: {html.escape(note)}</p>" for note in self._remarks())
        return f"<p><b>{html.escape(self._heading())}</b></p>{notes}{rows}"


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return " + ".join(map(_cell, value))
    if isinstance(value, float):
        return "–" if pd.isna(value) else f"{value:.4g}" if abs(value) < 1e3 else f"{value:,.0f}"
    return str(value)


class Plotted(Result):
    """A result that has a figure."""

    def plot(self, **options: Any) -> "Figure":
        """Its Plotly figure. `options` go to the function in `ceda_core.plots` that draws it."""
        import_module("ceda_core.plots")  # It registers the figures.
        return figure_of(self, **options)


@singledispatch
def figure_of(result: Plotted, **options: Any) -> "Figure":
    """Draws a result, by the function that `ceda_core.plots.results` registers for its type."""
    raise NotImplementedError(type(result).__name__)

"""A formula written out: step by step for people, and in one cell for a spreadsheet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ceda_core.cohort.formulas import spelled_levels
from ceda_core.columns.feature import MISSING
from ceda_core.errors import CedaError
from ceda_core.recipe.formula import CategoryScore, Formula, Input, Measurement, Nominal
from ceda_core.stats.latent.chain import Cut

Show = Callable[[float], str]
CELL_LIMIT = 8192
"""The most characters in a formula that Excel accepts."""


@dataclass(frozen=True)
class FormulaStep:
    """One line of arithmetic. Columns stand in square brackets."""

    name: str
    expression: str
    meaning: str


def steps(formula: Formula, rounded: bool = False) -> list[FormulaStep]:
    """Every normalisation, product and mixture, in full precision unless `rounded` for reading."""
    show: Show = (lambda x: f"{x:.6g}") if rounded else repr
    times, minus = ("×", "−") if rounded else ("*", "-")

    def scaled(term: str, cut: Cut) -> str:
        sign = "+" if cut.centre < 0 else minus
        return f"({term} {sign} {show(abs(cut.centre))}) / {show(cut.span)}"

    def signed(factors: Sequence[float], terms: Sequence[str]) -> str:
        pairs = zip(factors, terms, strict=True)
        parts = [f"{minus if f < 0 else '+'} {show(abs(f))} {times} {t}" for f, t in pairs if f]
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else minus + text[2:]

    chain, lines = formula.chain, []
    for at, (given, cut) in enumerate(zip(formula.inputs, chain.cuts, strict=True), start=1):
        ranked = isinstance(given, Measurement) and given.ranks is not None
        term = f"rank([{given.label}])" if ranked else f"[{given.label}]"
        name = f"u{at}" if chain.joins else formula.name
        lines.append(FormulaStep(name, scaled(term, cut), f"{given.label}, rescaled"))
    so_far = "u1"
    for at, (join, factors) in enumerate(zip(chain.joins, chain.factors(), strict=True), start=1):
        new, label = f"u{at + 1}", formula.inputs[at].label
        if join.product and factors[2]:
            product = scaled(f"{so_far} {times} {new}", join.product)
            lines.append(FormulaStep(f"p{at}", product, "Their product, rescaled"))
        joined = f"{formula.inputs[0].label} joined with {label}" if at == 1 else f"{label} joined"
        lines.append(FormulaStep(f"z{at}", signed(factors, (so_far, new, f"p{at}")), joined))
        last = at == len(chain.joins)
        so_far = formula.name if last else f"g{at}"
        meaning = "The result, rescaled" if last else "The formula so far, rescaled"
        lines.append(FormulaStep(so_far, scaled(f"z{at}", join.result), meaning))
    return lines


def formula_text(formula: Formula) -> str:
    """The steps in full precision, one a line."""
    return "\n".join(f"{step.name} = {step.expression}" for step in steps(formula))


def cells(formula: Formula) -> dict[str, str]:
    """The cell in which `spreadsheet_formula` expects each column: A2, B2, …"""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return {source.column: xl_rowcol_to_cell(1, at) for at, source in enumerate(formula.sources)}


def spreadsheet_formula(formula: Formula, decimal_comma: bool = False) -> str:
    """The formula's value in one cell. With `decimal_comma`, arguments are parted by semicolons."""
    if any(isinstance(given, Measurement) and given.ranks for given in formula.inputs):
        raise CedaError("A formula of ranks needs a look-up table, so it does not fit in a cell.")
    sheet, chain = _Sheet(cells(formula), decimal_comma), formula.chain
    number = sheet.number
    y, *others = (
        sheet.scaled(sheet.input(given), cut)
        for given, cut in zip(formula.inputs, chain.cuts, strict=True)
    )
    for join, (p, q, r), v in zip(chain.joins, chain.factors(), others, strict=True):
        z = f"{y}*{number(p)}+{v}*{number(q)}"
        if join.product and r:
            # Factored so that y appears once, or the text would double at every join.
            slope = r / join.product.span
            rest = f"{v}*{number(q)}-{number(slope * join.product.centre)}"
            z = f"{y}*({number(p)}+{v}*{number(slope)})+{rest}"
        y = sheet.scaled(z, join.result)
    if len(y) >= CELL_LIMIT:
        raise CedaError("This formula is too long for a spreadsheet cell. Save it instead.")
    return f"={y}"


@dataclass(frozen=True)
class _Sheet:
    cells: dict[str, str]
    decimal_comma: bool

    def number(self, value: float) -> str:
        text = repr(value).upper().replace(".", "," if self.decimal_comma else ".")
        return f"({text})" if text.startswith("-") else text

    def scaled(self, term: str, cut: Cut) -> str:
        return f"(({term}-{self.number(cut.centre)})/{self.number(cut.span)})"

    def choice(self, *arguments: str) -> str:
        return f"IF({(';' if self.decimal_comma else ',').join(arguments)})"

    def input(self, given: Input) -> str:
        if isinstance(given, CategoryScore):
            return "+".join(term for part in given.parts for term in self._points(part))
        # Text that is not a number ends in the spreadsheet's own error, not in the median.
        cell = self.cells[given.column]
        return self.choice(f'{cell}=""', self.number(given.median), cell)

    def _points(self, part: Nominal) -> Iterator[str]:
        """A sum, since a spreadsheet limits how deeply conditions nest."""
        base = part.otherwise
        yield self.number(base)
        cell, levels = self.cells[part.column], {"": MISSING, **spelled_levels(part)}
        # A spreadsheet's "=" ignores case, which alone tells some levels apart (Aa and aa).
        by_case = len({text.casefold() for text in levels}) < len(levels)
        for text, level in levels.items():
            quoted = '"' + text.replace('"', '""') + '"'
            same = f"TRIM({cell})={quoted}"
            if by_case:
                same = f"EXACT(TRIM({cell}){';' if self.decimal_comma else ','}{quoted})"
            if points := part.points.get(level, base) - base:
                yield f"({same})*{self.number(points)}"

"""PDF by Typst. The template is fixed, and all text reaches it as data."""

import json
from importlib.resources import files
from typing import Any

import typst

from ceda_core.plots.printing import fonts, printed
from ceda_core.report.document import Report
from ceda_core.report.parts import Drawn, Table
from ceda_core.report.writers.blocks import Text, blocks, heading, printable

_TALLEST = 225


def write(report: Report) -> bytes:
    """The document."""
    data = json.dumps([_data(block) for block in blocks(report)])
    template = files(__package__).joinpath("report.typ").read_bytes()
    return typst.compile(template, font_paths=fonts(), sys_inputs={"blocks": data})


def _data(block: Text | Table | Drawn) -> dict[str, Any]:
    if isinstance(block, Text):
        return {"kind": block.style, "lead": printable(block.lead), "text": printable(block.text)}
    if isinstance(block, Table):
        grids = [
            {
                "header": list(map(heading, grid.header)),
                "rows": [[list(map(printable, cells)), indented] for cells, indented in grid.rows],
                "labels": grid.labels,
                "shares": grid.shares,
            }
            for grid in block.grids
        ]
        lead, note = printable(f"{block.label}. {block.caption}."), printable(block.note)
        return {"kind": "Table", "label": block.label, "lead": lead, "text": note, "grids": grids}
    lead, caption = printable(f"{block.label}. {block.title}."), printable(block.caption)
    images = printed(block.figure).pages(_TALLEST) if block.figure else ()
    pieces = [image.svg() for image in images]
    return {"kind": "Figure", "lead": lead, "text": caption, "pieces": pieces}

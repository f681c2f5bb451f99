"""One page, with figures that can be zoomed and saved, which needs no network."""

import json

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from ceda_core.report.document import Report


def write(report: Report) -> bytes:
    """The page."""
    pages = Environment(
        loader=PackageLoader("ceda_core.report", "web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    plots = [json.loads(drawn.figure.to_json()) for drawn in report.figures if drawn.figure]
    page = pages.get_template("report.html").render(
        report=report,
        kind=lambda part: type(part).__name__,
        plots=plots,
        plotly=get_plotlyjs() if plots else "",
    )
    return page.encode()

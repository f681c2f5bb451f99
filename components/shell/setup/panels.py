"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup import design, threshold, timing, values
from components.shell.setup.panel import QuestionPanel

PANELS: dict[str, QuestionPanel] = {
    "design": design.PANEL,
    "threshold": threshold.PANEL,
    "timing": timing.PANEL,
    "values": values.PANEL,
}

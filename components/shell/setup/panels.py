"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup import threshold, timing, values
from components.shell.setup.panel import QuestionPanel

PANELS: dict[str, QuestionPanel] = {
    "threshold": threshold.PANEL,
    "timing": timing.PANEL,
    "values": values.PANEL,
}

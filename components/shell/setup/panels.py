"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup import timing, values
from components.shell.setup.panel import QuestionPanel

PANELS: dict[str, QuestionPanel] = {
    "timing": timing.PANEL,
    "values": values.PANEL,
}

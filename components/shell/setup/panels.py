"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup import timing, values
from components.shell.setup.panel import Panel

PANELS: dict[str, Panel] = {
    "timing": timing.PANEL,
    "values": values.PANEL,
}

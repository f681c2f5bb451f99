"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup import values
from components.shell.setup.panel import Panel

PANELS: dict[str, Panel] = {
    "values": values.PANEL,
}

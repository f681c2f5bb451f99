"""Every panel, by the name that a question gives in `panel`."""

from components.shell.setup.panel import Panel

PANELS: dict[str, Panel] = {}

"""Errors that are written for the user."""


class CedaError(ValueError):
    """A fault in the user's file or choices, as one line that names the cause and the fix.

    Pages and commands show the message as it is. It may quote patient values, so it is never
    logged.
    """


class LimitError(CedaError):
    """Input past one of the limits in `ceda_core.limits`."""

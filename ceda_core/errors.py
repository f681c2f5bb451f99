"""Errors that are written for the user."""


class CedaError(ValueError):
    """A fault in the user's file or choices, as one line that names the cause and the fix.

    Pages and commands show the message as it is. It may quote patient values, so it is never
    logged.
    """


class UnclearError(CedaError):
    """A file that another way of reading might make sense of.

    `fields` names the parts of a `Reading` that apply to it, and `sheets` its sheets or files.
    """

    fields: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()


class LimitError(CedaError):
    """Input past one of the limits in `ceda_core.settings`."""

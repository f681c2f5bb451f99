"""What the user and the log are told when something goes wrong."""

import logging
import traceback

from ceda_core.errors import CedaError

log = logging.getLogger("ceda")


class DataGone(CedaError):
    """The data key names nothing of this visitor's. Another's data reads the same as none."""

    def __init__(self) -> None:
        super().__init__(
            "This file is no longer open. Upload it again, or use Remove my data to be sure that "
            "it is deleted."
        )


class Fault(CedaError):
    """A failure that is not the user's, so trying again may help."""


def start_logging() -> None:
    """Log uploads, removals and jobs too: sizes, times and the program's own names, no more."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)


def explain(error: BaseException) -> CedaError:
    """The error to show. An unexpected one is logged by type and place, never by its message.

    Messages quote values ("could not convert 'Jane Doe'"), and those may be a patient's.
    """
    if isinstance(error, CedaError):
        return error
    places = "".join(traceback.format_tb(error.__traceback__))
    log.error("Unexpected %s\n%s", type(error).__name__, places)
    if isinstance(error, MemoryError):
        return Fault("The server ran out of memory. Use fewer columns or a lower search order.")
    return Fault(
        f"CEDA met an unexpected fault ({type(error).__name__}). Your data and choices are kept."
    )

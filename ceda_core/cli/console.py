"""How every command speaks to its user."""

import argparse
import sys
from typing import NoReturn

from ceda_core.errors import CedaError


class Parser(argparse.ArgumentParser):
    """Reports a mistake in the arguments as any other mistake, in one line."""

    def error(self, message: str) -> NoReturn:
        raise CedaError(f"{message}. See {self.prog} --help.")


def tell(text: str) -> None:
    """Print one line, without the control characters by which a file could steer a terminal."""
    print("".join(c if c.isprintable() else " " for c in text), file=sys.stderr)

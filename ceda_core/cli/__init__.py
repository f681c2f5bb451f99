"""The `ceda` command: the dashboard, and analyses without a browser."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from ceda_core.cli.console import tell
from ceda_core.errors import CedaError

_COMMANDS = {"rank": "analyses", "report": "analyses", "worker": "servers"}
"""The module that has each command's parser. Only the chosen one is imported."""


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    # Imports, the compiler and a wide table each make objects by the hundred thousand, and Python
    # would search them all for garbage again and again, and once more as it ends.
    gc.set_threshold(2_000_000 if words[:1] == ["rank"] else 50_000)
    atexit.register(gc.freeze)
    try:
        command = words.pop(0) if words and words[0] in _COMMANDS else "serve"
        parser = resolve_name(f"{__name__}.{_COMMANDS.get(command, 'servers')}:{command}_parser")
        args = parser().parse_args(words)
        args.run(args)
    except CedaError as error:
        tell(f"ceda: {error}")
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0

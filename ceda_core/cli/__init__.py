"""The `ceda` command: the dashboard, and analyses without a browser."""

import os
import sys
from collections.abc import Sequence

from ceda_core.cli.analyses import rank_parser, report_parser
from ceda_core.cli.console import tell
from ceda_core.cli.servers import serve_parser, worker_parser
from ceda_core.errors import CedaError

_COMMANDS = {"rank": rank_parser, "report": report_parser, "worker": worker_parser}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in _COMMANDS:
            args = _COMMANDS[words[0]]().parse_args(words[1:])
        else:
            args = serve_parser().parse_args(words)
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

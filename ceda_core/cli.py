"""The `ceda` command: the dashboard, and analyses without a browser."""

import argparse
import importlib
import math
import os
import sys
import threading
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

from ceda_core.analysis.ranking import rank
from ceda_core.cohort.build import build
from ceda_core.cohort.review import Review, review
from ceda_core.errors import CedaError
from ceda_core.intake import read_table
from ceda_core.recipe import Categories, Reading, Recipe, TimeToEvent
from ceda_core.report.exports import csv_text
from ceda_core.report.words import counted


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CedaError(f"{message}. See {self.prog} --help.")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _serve_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda",
        description="Start the CEDA dashboard.",
        epilog="To rank features without a browser, see: ceda rank --help",
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table to open, for you only")
    add("--port", type=_port, default=8050, help="default 8050; 0 takes any free port")
    add("--host", default="127.0.0.1", help="default 127.0.0.1; other machines need --token")
    add("--no-browser", action="store_true", help="print the link without opening it")
    add("--token", default=os.environ.get("CEDA_TOKEN"), help="guards every route (CEDA_TOKEN)")
    parser.set_defaults(run=_serve)
    return parser


def _serve(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands start without Flask.
    from ceda_core.service.access import is_loopback
    from ceda_core.service.routes import invite
    from ceda_core.service.server import exit_on_signals, serve

    if not args.token and not is_loopback(args.host):
        raise CedaError(
            f"Other machines could reach {args.host}, so it needs --token or CEDA_TOKEN."
        )
    exit_on_signals()
    package = Path(__file__).parent
    installed = package / "_app"
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))
    server = importlib.import_module("app").create_app(token=args.token).server
    space = server.extensions["ceda"]

    def announce(port: int) -> None:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(args.host, args.host)
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}{path}"
        if args.token:
            link += "?" + urlencode({"token": args.token})
        print(f"CEDA is running at {link}\nPress Ctrl-C to stop and delete uploads.", flush=True)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    try:
        path = invite(space, args.file) if args.file else "/"
        serve(server, args.host, args.port, announce)
    finally:
        space.close()


def _cuts(text: str) -> tuple[float, ...]:
    with suppress(ValueError):
        cuts = tuple(map(float, text.split(",")))
        if all(map(math.isfinite, cuts)):
            return cuts
    raise argparse.ArgumentTypeError(f"{text!r} is not a list of times such as 30,90,180")


def _add_cohort_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `_recipe` reads."""
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a table with a row for each patient")
    add("--sheet", help="the workbook's sheet; default: the one that holds the table")
    add("--encoding", help="the text's encoding, if not UTF-8, UTF-16 or Windows-1252")

    add = parser.add_argument_group("a categorical response").add_argument
    add("--response", action="append", metavar="COLUMN", help="repeat it to fuse columns")
    add("--reference", action="append", metavar="LEVEL", help="means no event; once, or for each")

    add = parser.add_argument_group("a time-to-event response").add_argument
    add("--time", metavar="COLUMN", help="the length of follow-up")
    add("--status", metavar="COLUMN", help="how follow-up ended")
    add("--event", action="append", metavar="VALUE", help="a status that is the event")
    add("--competing", action="append", metavar="VALUE", help="a status that rules the event out")
    add("--censored", action="append", metavar="VALUE", help="a status that is censored")
    add("--cuts", type=_cuts, metavar="T,T,...", help="time bins' upper edges, up to the horizon")


def _recipe(args: argparse.Namespace) -> Recipe:
    names = ("time", "status", "event", "competing", "censored", "cuts")
    timed = {name: value for name in names if (value := getattr(args, name)) is not None}
    response: Categories | TimeToEvent
    if timed and (args.response or args.reference):
        raise CedaError(f"--{next(iter(timed))} cannot go with --response or --reference.")
    if args.response:
        shared = args.reference and len(args.reference) == 1
        reference = args.reference * len(args.response) if shared else args.reference
        response = Categories(columns=args.response, reference=reference)
    elif args.time and args.status:
        response = TimeToEvent(**timed)
    else:
        raise CedaError("Name the outcome: --response COLUMN, or --time COLUMN --status COLUMN.")
    return Recipe(reading=Reading(sheet=args.sheet, encoding=args.encoding), response=response)


def _rank_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda rank",
        description="Rank features and their sets by how much of the response they explain. "
        "Prints CSV; what was left out or assumed goes to standard error.",
    )
    _add_cohort_arguments(parser)
    add = parser.add_argument_group("the search").add_argument
    add("--max-order", type=int, choices=(1, 2, 3), help="default: 3, or less on a wide table")
    add("--permutations", type=int, metavar="N", help="default 299; 0 gives the raw figures alone")
    add("--seed", type=int, default=0, metavar="N", help="of the shuffles; default 0")
    parser.set_defaults(run=_rank)
    return parser


def _rank(args: argparse.Namespace) -> None:
    recipe = _recipe(args)
    table = read_table(args.file, recipe.reading)
    cohort = build(table, recipe)
    ranking = rank(cohort, args.max_order, args.permutations, args.seed)
    searched = (
        f"Ranked {counted(len(ranking.table), 'set')} up to order {ranking.max_order} for "
        f"{cohort.response.label}, in {counted(cohort.n, 'row' if cohort.repeats else 'patient')}."
    )
    for line in dict.fromkeys([*_remarks(review(table, recipe)), ranking.note, searched]):
        if line:
            _tell(line)
    # As bytes, because a console's own encoding may lack a file's letters.
    sys.stdout.buffer.write(csv_text(ranking.table).encode())
    sys.stdout.buffer.flush()


def _remarks(reviewed: Review) -> Iterator[str]:
    for exclusion in reviewed.flow.exclusions:
        yield f"Left out {counted(exclusion.rows, 'row')}: {exclusion.reason}."
    for column in reviewed.columns:
        if not column.used and column.role != "response":
            yield f"Left out column {column.name}: {column.reason}"
    for note in (*reviewed.assumptions, *reviewed.questions):
        # A ranking shows no risks, so it needs no reference.
        if note.ask != "reference":
            yield f"{note.column}: {note.text}" if note.column else note.text


def _tell(text: str) -> None:
    """Print one line, without the control characters by which a file could steer a terminal."""
    print("".join(c if c.isprintable() else " " for c in text), file=sys.stderr)


_COMMANDS = {"rank": _rank_parser}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words and words[0] in _COMMANDS:
            args = _COMMANDS[words[0]]().parse_args(words[1:])
        else:
            args = _serve_parser().parse_args(words)
        args.run(args)
    except CedaError as error:
        _tell(f"ceda: {error}")
        return 2
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    return 0

"""The `ceda` command: the dashboard, and analyses without a browser."""

import argparse
import importlib
import math
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlencode

import pandas as pd

from ceda_core.analysis.ranking import rank
from ceda_core.cohort.build import build
from ceda_core.cohort.review import Review, review
from ceda_core.errors import CedaError
from ceda_core.intake import read_table
from ceda_core.recipe import Categories, Reading, Recipe, TimeToEvent
from ceda_core.report.compose import chosen, make_report
from ceda_core.report.exports import csv_text
from ceda_core.report.reproduce import Origin, read_recipe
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
        epilog="Without a browser: ceda rank --help, and ceda report --help",
    )
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table to open, for you only")
    add("--port", type=_port, default=8050, help="default 8050; 0 takes any free port")
    add("--host", default="127.0.0.1", help="default 127.0.0.1; other machines need --token")
    add("--no-browser", action="store_true", help="print the link without opening it")
    add("--token", help="guards every route (CEDA_TOKEN)")
    add("--demos-only", action="store_true", help="take no files, and need no token")
    parser.set_defaults(run=_serve)
    return parser


def _find_dashboard() -> None:
    """Make `app`, `components` and `pages` importable."""
    package = Path(__file__).parent
    installed = package / "_app"
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))


def _serve(args: argparse.Namespace) -> None:
    # Imported here, so that the other commands start without Flask.
    from ceda_core.service.routes import invite
    from ceda_core.service.server import exit_on_signals, serve
    from ceda_core.service.settings import read_settings, require_guard

    chosen = read_settings(token=args.token, demos_only=args.demos_only)
    require_guard(chosen, args.host)
    if chosen.demos_only and args.file:
        raise CedaError("A server for the demos only cannot open a file. Leave one of them out.")
    exit_on_signals()
    _find_dashboard()
    create_app = importlib.import_module("app").create_app
    server = create_app(token=args.token, demos_only=args.demos_only).server
    space = server.extensions["ceda"]

    def announce(port: int) -> None:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(args.host, args.host)
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}{chosen.prefix}{path}"
        # The output of a server with a public address goes to a log, which is no place for a token.
        if chosen.token and not chosen.url:
            link += "?" + urlencode({"token": chosen.token})
        deleting = "" if chosen.redis_url or chosen.demos_only else " and delete uploads"
        print(f"CEDA is running at {link}\nPress Ctrl-C to stop{deleting}.", flush=True)
        if not args.no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    try:
        path = invite(space, args.file) if args.file else "/"
        serve(server, args.host, args.port, announce)
    finally:
        space.close()


def _worker_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda worker",
        description="Run the analyses of the dashboards that have the same CEDA_REDIS_URL.",
    )
    parser.set_defaults(run=_work)
    return parser


def _work(_: argparse.Namespace) -> None:
    from ceda_core.service.cluster import require_extra

    require_extra()
    from ceda_core.service.cluster.worker import run_worker

    _find_dashboard()
    run_worker(lambda: print("CEDA's worker is ready.", flush=True))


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
    add("--recipe", type=Path, metavar="R", help="a saved recipe, in place of the other choices")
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


_TIMED = ("time", "status", "event", "competing", "censored", "cuts")


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _opened(args: argparse.Namespace) -> tuple[pd.DataFrame, Recipe]:
    """The table, and the recipe that was saved or that the arguments spell out."""
    if args.recipe is None:
        recipe = _recipe(args)
        table = read_table(args.file, recipe.reading)
    elif given := _given(args, "response", "reference", "sheet", "encoding", *_TIMED):
        raise CedaError(f"--{next(iter(given))} cannot go with --recipe, which holds that choice.")
    else:
        saved = read_recipe(args.recipe)
        table, recipe = read_table(args.file, saved.recipe.reading), saved.recipe
        for remark in saved.check(table, Origin.of(args.file)):
            _tell(remark)
    search = recipe.search.model_copy(update=_given(args, "max_order", "seed"))
    return table, recipe.model_copy(update={"search": search})


def _recipe(args: argparse.Namespace) -> Recipe:
    timed = _given(args, *_TIMED)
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


def _search_arguments(parser: argparse.ArgumentParser) -> Callable[..., object]:
    add = parser.add_argument_group("the search").add_argument
    add("--max-order", type=int, choices=(1, 2, 3), help="default: 3, or less on a wide table")
    add("--seed", type=int, metavar="N", help="of the shuffles; default 0")
    return add


def _rank_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda rank",
        description="Rank features and their sets by how much of the response they explain. "
        "Prints CSV; what was left out or assumed goes to standard error.",
    )
    _add_cohort_arguments(parser)
    add = _search_arguments(parser)
    add("--permutations", type=int, metavar="N", help="default 299; 0 gives the raw figures alone")
    parser.set_defaults(run=_rank)
    return parser


def _rank(args: argparse.Namespace) -> None:
    table, recipe = _opened(args)
    cohort = chosen(build(table, recipe), recipe)
    ranking = rank(cohort, recipe.search.max_order, args.permutations, recipe.search.seed)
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


def _limit(text: str) -> int:
    if not text.isdecimal() or int(text) > 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 1000")
    return int(text)


def _report_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ceda report",
        description="Write the findings as one HTML file, and its tables as an Excel workbook.",
    )
    _add_cohort_arguments(parser)
    _search_arguments(parser)
    add = parser.add_argument_group("the report").add_argument
    add("--out", type=Path, required=True, metavar="FILE.html", help="where the report goes")
    add(
        "--workbook", type=Path, metavar="FILE.xlsx", help="default: beside it, as NAME-tables.xlsx"
    )
    add("--hide-up-to", type=_limit, metavar="N", help="the largest hidden count; default 10")
    parser.set_defaults(run=_report)
    return parser


def _report(args: argparse.Namespace) -> None:
    workbook = args.workbook or args.out.parent / f"{args.out.stem}-tables.xlsx"
    for path, endings in (args.out, (".html", ".htm")), (workbook, (".xlsx",)):
        if path.suffix.lower() not in endings:
            raise CedaError(f"{path} must end in {endings[0]}.")
        if not path.parent.is_dir():
            raise CedaError(f"There is no folder {path.parent} to write {path.name} in.")
        if path.exists() and args.file.exists() and path.samefile(args.file):
            raise CedaError(f"{path} is the data itself. Choose another name for the output.")
    table, recipe = _opened(args)
    sharing = recipe.sharing.model_copy(update=_given(args, "hide_up_to"))
    report = make_report(
        table, recipe.model_copy(update={"sharing": sharing}), Origin.of(args.file)
    )
    report.save(args.out)
    report.save(workbook)
    reviewed = review(table, recipe)
    for line in dict.fromkeys(_remarks(reviewed)):
        _tell(line)
    if any(note.ask == "reference" for note in reviewed.questions):
        _tell("The report has no risks or groups: name the value for no event with --reference.")
    _tell(f"Wrote {args.out} and {workbook}. {report.hiding}")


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


_COMMANDS = {"rank": _rank_parser, "report": _report_parser, "worker": _worker_parser}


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

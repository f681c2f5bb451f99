"""The commands that analyse a file without a browser: `rank` and `report`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from ceda_core.analysis.factors.ranking import rank
from ceda_core.cli.choices import add_cohort_arguments, add_search_arguments, given, opened
from ceda_core.cli.console import Parser, tell
from ceda_core.cohort.build import cohort_of
from ceda_core.cohort.review import Review, review_of
from ceda_core.cohort.split import chosen
from ceda_core.errors import CedaError
from ceda_core.exports import csv_text
from ceda_core.recipe import Origin
from ceda_core.text import STYLES, counted, listing

_SHARING = ("hide_up_to", "style", "numbers", "by", "figure_width")


def rank_parser() -> argparse.ArgumentParser:
    """The arguments of `ceda rank`."""
    parser = Parser(
        prog="ceda rank",
        description="Rank features and their sets by how much of the response they explain. "
        "Prints CSV; what was left out or assumed goes to standard error.",
    )
    add_cohort_arguments(parser)
    add = add_search_arguments(parser)
    add("--permutations", type=int, metavar="N", help="default 299; 0 gives the raw figures alone")
    parser.set_defaults(run=_rank)
    return parser


def _rank(args: argparse.Namespace) -> None:
    assessed, said = opened(args)
    recipe, reviewed = assessed.recipe, review_of(assessed)
    cohort = chosen(cohort_of(assessed), recipe)
    ranking = rank(cohort, recipe.search.max_order, args.permutations, recipe.search.seed)
    searched = (
        f"Ranked {counted(len(ranking.table), 'set')} up to order {ranking.max_order} for "
        f"{cohort.response.label}, in {counted(cohort.n, cohort.study.unit)}."
    )
    for line in dict.fromkeys([*_remarks(reviewed), *said, ranking.note, searched]):
        if line:
            tell(line)
    # As bytes, because a console's own encoding may lack a file's letters.
    sys.stdout.buffer.write(csv_text(ranking.table).encode())
    sys.stdout.buffer.flush()


def _limit(text: str) -> int:
    if not text.isdecimal() or int(text) > 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to 1000")
    return int(text)


def report_parser() -> argparse.ArgumentParser:
    """The arguments of `ceda report`."""
    parser = Parser(
        prog="ceda report",
        description="Write the report as HTML, Word or PDF, and its tables as an Excel workbook.",
    )
    add_cohort_arguments(parser)
    add_search_arguments(parser)
    add = parser.add_argument_group("the report").add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="ends in .html, .docx or .pdf")
    add(
        "--workbook", type=Path, metavar="FILE.xlsx", help="default: beside it, as NAME-tables.xlsx"
    )
    add("--figures", type=Path, metavar="FILE.zip", help="also write each figure as PDF and PNG")
    add("--figure-width", type=int, choices=(85, 176), help="of those, in mm; default 176")
    add("--style", choices=list(STYLES), help="how p-values, decimals and intervals are written")
    add("--numbers", choices=("median", "mean"), help="in Table 1; default median")
    add("--by", choices=("arm", "perspective", "outcome", "none"), help="Table 1's columns")
    add("--hide-up-to", type=_limit, metavar="N", help="the largest hidden count; default 10")
    parser.set_defaults(run=_report)
    return parser


def _report(args: argparse.Namespace) -> None:
    from ceda_core.report import column_choices  # Slow to load, and `rank` needs none of it.
    from ceda_core.report.compose import report_on

    workbook = args.workbook or args.out.parent / f"{args.out.stem}-tables.xlsx"
    files = [(args.out, (".html", ".docx", ".pdf", ".htm")), (workbook, (".xlsx",))]
    files += [(args.figures, (".zip",))] if args.figures else []
    for path, endings in files:
        if path.suffix.lower() not in endings:
            raise CedaError(f"{path} must end in {listing(endings[:3], last=' or ')}.")
        if not path.parent.is_dir():
            raise CedaError(f"There is no folder {path.parent} to write {path.name} in.")
        if path.exists() and args.file.exists() and path.samefile(args.file):
            raise CedaError(f"{path} is the data itself. Choose another name for the output.")
    assessed, said = opened(args)
    recipe, reviewed = assessed.recipe, review_of(assessed)
    sharing = recipe.sharing.model_copy(update=given(args, *_SHARING))
    if args.by and args.by not in (
        offered := column_choices(chosen(cohort_of(assessed), recipe), recipe)
    ):
        raise CedaError(f"Table 1 has no {args.by} to go by. Use {listing(offered, last=' or ')}.")
    report = report_on(
        assessed, recipe.model_copy(update={"sharing": sharing}), Origin.of(args.file)
    )
    for path, _ in files:
        report.save(path)
    for line in dict.fromkeys([*_remarks(reviewed), *said]):
        tell(line)
    if any(note.ask == "reference" for note in reviewed.questions):
        tell("The report has no risks or groups: name the value for no event with --reference.")
    tell(f"Wrote {listing((path for path, _ in files), last=' and ')}. {report.hiding}")


def _remarks(reviewed: Review) -> Iterator[str]:
    for exclusion in reviewed.flow.exclusions:
        yield f"Left out {counted(exclusion.rows, 'row')}: {exclusion.reason}."
    for column in reviewed.columns:
        if not column.used and column.role != "response":
            yield f"Left out column {column.name}: {column.reason}"
    for note in (*reviewed.assumptions, *reviewed.questions):
        # A ranking shows no risks, so it needs no reference.
        if note.ask != "reference" and not (note.ask and note.column):
            yield f"{note.column}: {note.text}" if note.column else note.text

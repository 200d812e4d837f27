"""The command's arguments, messages and exit status."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from streammetrics.cli import commands
from streammetrics.errors import InputWarning, Remedy, StreamMetricsError, StreamMetricsWarning

# The library's remedies, in the command's terms.
_REMEDIES = {
    Remedy.OMIT_MISSING: "To leave such rows out, pass --omit-missing.",
    Remedy.SAME_SETTINGS: "Give every eval the same options, in order.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"streammetrics: {message}. See {self.prog} --help.\n")


class _Once(argparse.Action):
    """An option with one value. The last one counts, as is usual, but not silently."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("given", {})
        if given.get(self.dest, value) != value:
            warnings.warn(
                f"{flag} takes one value, so {given[self.dest]} is ignored and only {value} is "
                "used. Give it once, and run the command again for the other.",
                InputWarning,
                stacklevel=1,
            )
        given[self.dest] = value
        setattr(namespace, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="streammetrics", description="Exact, mergeable evaluation metrics.")
    parser.add_argument("--version", action="version", version=version("streammetrics"))
    subcommands = parser.add_subparsers(required=True, metavar="{eval,merge,show,list}")

    output = _Parser(add_help=False)
    output.add_argument("--json", action="store_true", help="print JSON instead of a table")
    output.add_argument("--plot", action=_Once, type=Path, metavar="PNG", help="write a picture")
    saving = _Parser(add_help=False, parents=[output])
    saving.add_argument(
        "--save", action=_Once, type=Path, metavar="STATE", help="write the state, for merge"
    )

    evaluate = subcommands.add_parser("eval", parents=[saving], help="score files")
    evaluate.set_defaults(run=commands.evaluate)
    add = evaluate.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or Parquet")
    add(
        *("-m", "--metric"),
        action="append",
        required=True,
        dest="metrics",
        metavar="METRIC",
        help="such as roc_auc or 'f1(threshold=0.5)'; repeat it for more",
    )
    add("--true", action="append", metavar="COL", help="the truth; repeat it for more references")
    add("--pred", action="append", metavar="COL", help="the prediction; repeat it for class scores")
    add("--weight", action=_Once, metavar="COL", help="the rows' weights")
    add("--by", action="append", metavar="COL", help="score each group; repeat it for more keys")
    add("--query", action="append", metavar="COL", help="gather consecutive rows into queries")
    add("--qrels", action=_Once, type=Path, metavar="FILE", help="TREC relevance judgments")
    add("--run", action=_Once, type=Path, dest="trec_run", metavar="FILE", help="a TREC run")
    add("--references", nargs="+", action="extend", type=Path, metavar="REF", help="text files")
    add(
        "--hypotheses",
        action=_Once,
        type=Path,
        metavar="HYP",
        help="a text file, aligned with them by line",
    )
    add("--omit-missing", action="store_true", help="skip rows with a missing value")
    add("--encoding", action=_Once, default="utf-8", help="of text files (default: utf-8)")
    add(
        "--quotes",
        action=_Once,
        choices=["double", "backslash", "none"],
        help='how a quoted cell holds a quote: as "", as \\", or no cell is quoted',
    )
    add("--allow-duplicates", action="store_true", help="do not warn of files with equal content")
    add("--jobs", type=int, default=1, metavar="N", help="how many files to score at once")

    merge = subcommands.add_parser("merge", parents=[saving], help="merge saved states")
    merge.set_defaults(run=commands.merge)
    merge.add_argument("states", nargs="+", type=Path, metavar="STATE")
    merge.add_argument(
        "--allow-duplicates",
        action="store_true",
        help="count an input again if two states cover it",
    )
    merge.add_argument(
        "--ignore-columns",
        action="store_true",
        help="do not warn of states that were scored on different columns",
    )

    show = subcommands.add_parser("show", parents=[output], help="print a saved state's results")
    show.set_defaults(run=commands.merge, save=None, allow_duplicates=False, ignore_columns=False)
    show.add_argument("states", nargs=1, type=Path, metavar="STATE")

    listing = subcommands.add_parser("list", help="list the metrics and their settings")
    listing.set_defaults(run=commands.list_metrics)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
            options = _parser().parse_args(arguments)
            options.run(options)
    except BrokenPipeError:  # The reader has gone, and flushing at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}." if error.filename else error)
    except StreamMetricsError as error:
        remedy = error.remedy
        _complain(str(error).replace(remedy, _REMEDIES[remedy]) if remedy else error)
    except (StreamMetricsWarning, BrokenExecutor, MemoryError, UnicodeError) as error:
        _complain(str(error) or type(error).__name__)
    else:
        return 0
    return 1


def _complain(message: object) -> None:
    print(f"streammetrics: {message}", file=sys.stderr)

"""The command's subcommands and options."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from streammetrics import __version__
from streammetrics.cli import commands
from streammetrics.cli.gate_rules import max_drop, requirement
from streammetrics.cli.parsing import (
    Once,
    Parser,
    UsageError,
    confidence_level,
    duration,
    port,
    row_count,
    spelled_out,
    with_offsets_attached,
)
from streammetrics.errors import LimitError

MOST_OPTIONS = 25_000  # argparse takes quadratic time.

_CONFIDENCE = 0.95
_PERIODS = "hour", "day", "week", "month"
_GATE_OPTIONS = "--require", "--min-rows"
_INPUT_OPTIONS = (
    *("--sql", "--id", "--truth", "--default-label", "--repeats"),
    *("--all-queries", "--ignore-columns"),
)


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    if sum(argument.startswith("-") for argument in arguments) > MOST_OPTIONS:
        raise LimitError(f"A command cannot have over {MOST_OPTIONS:,} options. Use Python.")
    if arguments and arguments[0] == "eval":
        arguments = list(map(spelled_out, arguments))
    arguments, folder_of_sql = with_offsets_attached(arguments), Path()
    whole, subcommands = _parser()
    try:
        if any(argument.partition("=")[0] == "--config" for argument in arguments):
            from streammetrics.cli.config import with_config

            arguments, folder_of_sql = with_config(arguments, subcommands)
        options = whole.parse_args(arguments)
    except UsageError as error:
        whole.exit(2, f"{error}\n")
    options.sql_folder = folder_of_sql
    if vars(options).get("require"):
        options.interval = True
    return options


def _parser() -> tuple[Parser, Mapping[str, Parser]]:
    whole = Parser(prog="streammetrics", description="Exact, mergeable evaluation metrics.")
    whole.set_defaults(history=None, entry=None)
    whole.add_argument("--version", action="version", version=__version__)
    subcommands = whole.add_subparsers(
        required=True, metavar="{eval,compare,drift,merge,show,history,watch,list}"
    )
    subcommand = subcommands.add_parser
    _add_eval(subcommand("eval", help="score files"))
    _add_compare(subcommand("compare", help="compare models on the same rows"))
    _add_drift(subcommand("drift", help="test a table's columns against earlier rows"))
    _add_merge(subcommand("merge", help="merge saved states"))
    _add_show(subcommand("show", help="print a saved state's results"))
    _add_history(subcommand("history", help="ask a history about periods and segments"))
    _add_watch(subcommand("watch", help="follow the logs of a running service"))
    subcommand("list", help="list the metrics and their settings").set_defaults(
        run=commands.list_metrics
    )
    for command in subcommands.choices.values():
        command.add_argument(
            "--import",
            action="append",
            default=[],
            dest="imports",
            metavar="MODULE",
            help="a module or a .py file with your own metrics; repeat it for more",
        )
        command.add_argument(
            "--config", action=Once, type=Path, metavar="FILE", help="options, as keys in TOML"
        )
    return whole, subcommands.choices


def _add_eval(command: Parser) -> None:
    command.set_defaults(run=commands.evaluate, max_drop=None)
    add = command.add_argument
    add("--pred", action="append", metavar="COL", help="the prediction; repeat it for class scores")
    add("--hypotheses", action=Once, type=Path, metavar="HYP", help="text, a sentence on each line")
    add("--run", action=Once, type=Path, dest="trec_run", metavar="FILE", help="a TREC run")
    _add_inputs(command)
    _add_gate(command, compares=False)
    _add_outputs(command)
    _add_storing(command)


def _add_compare(command: Parser) -> None:
    command.set_defaults(run=commands.compare)
    add = command.add_argument_group(
        "models",
        "Repeat for each model, the baseline first. Or give --id, one --pred and a FILE each.",
    ).add_argument
    add("--pred", action="append", metavar="COL", help="its predictions")
    add("--hypotheses", action="append", type=Path, metavar="HYP", help="its text file")
    add("--run", action="append", type=Path, dest="trec_run", metavar="FILE", help="its TREC run")
    add("--name", action="append", dest="names", metavar="NAME", help="default: its column or file")
    _add_inputs(command)
    _add_gate(command)
    _add_outputs(command)
    _add_storing(command)


def _add_drift(command: Parser) -> None:
    command.set_defaults(run=commands.drift)
    command.allow_abbrev = False
    add = command.add_argument
    add(
        "reference",
        type=Path,
        metavar="REFERENCE",
        help="earlier rows: a table, a folder or a state",
    )
    add("current", type=Path, metavar="CURRENT", help="the rows to test, in any of those forms")
    add("--column", action="append", metavar="COL", help="test just this one; repeatable")
    add("--categorical", action="append", metavar="COL", help="its values are categories")
    add("--by", action="append", metavar="COL", help="test each group too; repeatable")
    add(
        "--missing-group",
        action=Once,
        default="(missing)",
        metavar="NAME",
        help="the group of rows that have none (default: (missing))",
    )
    add("--fail", action="store_true", help="exit with status 3 if a column has drifted")
    _add_reading(add)
    _add_outputs(command, has_intervals=False)


def _add_merge(command: Parser) -> None:
    command.set_defaults(run=commands.merge)
    command.add_argument("states", nargs="+", type=Path, metavar="STATE")
    _add_merge_checks(command)
    _add_gate(command)
    _add_outputs(command)
    _add_storing(command)


def _add_merge_checks(command: Parser) -> None:
    command.add_argument(
        "--allow-duplicates",
        action="store_true",
        help="count an input again if two states cover it",
    )
    _add_ignore_columns(command)


def _add_ignore_columns(command: Parser) -> None:
    command.add_argument(
        "--ignore-columns",
        action="store_true",
        help="do not warn of states that were scored on different columns",
    )


def _add_storing(command: Parser) -> None:
    add = partial(command.add_argument_group("history").add_argument, action=Once)
    add("--history", type=Path, metavar="FILE", help="store each period's states there")
    add("--as", dest="entry", metavar="NAME", help="in place of all that has this name")


def _add_history(command: Parser) -> None:
    command.set_defaults(run=commands.history)
    command.allow_abbrev = False
    command.add_argument("files", nargs="+", type=Path, metavar="FILE", help="read as one")
    add = command.add_argument_group("question").add_argument
    add("--start", action=Once, metavar="TIME", help="such as 2026-03-29, in the history's zone")
    add("--stop", action=Once, metavar="TIME", help="the first time that is left out")
    add("--every", action=Once, choices=_PERIODS, help="score each period, and explain a change")
    add("--by", action="append", metavar="KEY", help="score each group; repeat it for more keys")
    add("--where", action="append", metavar="KEY=VALUE", help="keep these rows; repeatable")
    add("-m", "--metric", action="append", metavar="NAME", help="a stored metric; repeatable")
    _add_merge_checks(command)
    group = command.add_argument_group("instead")
    instead = group.add_mutually_exclusive_group().add_argument
    instead("--list", action="store_true", help="list the entries")
    instead("--delete", action=Once, metavar="NAME", help="delete an entry")
    instead("--prune-before", action=Once, metavar="TIME", help="delete the earlier periods")
    instead("--serve", action="store_true", help="show the page, with a form for the question")
    _add_address(partial(group.add_argument, action=Once), default_port=9109)
    _add_gate(command)
    _add_outputs(command)


def _add_address(add: Callable[..., object], default_port: int) -> None:
    add("--host", default="127.0.0.1", help="to listen on (default: 127.0.0.1)")
    add("--port", type=port, default=default_port, help="default: %(default)s; 0 for any free one")


def _add_show(command: Parser) -> None:
    command.set_defaults(
        run=commands.merge, save=None, allow_duplicates=False, ignore_columns=False
    )
    command.add_argument("states", nargs=1, type=Path, metavar="STATE")
    _add_gate(command)
    _add_outputs(command, saves=False)


def _add_watch(command: Parser) -> None:
    command.set_defaults(
        run=commands.watch,
        **dict.fromkeys(["save", "max_drop", "require", "min_rows"]),
        **dict.fromkeys(["files", "sql", "qrels", "hypotheses"]),
    )
    command.add_argument("folder", type=Path, metavar="FOLDER", help="of JSON Lines files")
    _add_metrics(command)
    _add_fields(command)
    _add_join(command)
    command.never_abbreviated = "--challenger", "--feature", "--corrections", "--every", "--tz"
    add = partial(command.add_argument_group("history").add_argument, action=Once)
    add("--history", type=Path, metavar="FILE", help="store each period's states there")
    add("--every", choices=_PERIODS[:2], help="the history's periods")
    add("--tz", metavar="ZONE", help="of those periods, such as Europe/Berlin")
    add("--as", dest="entry", metavar="NAME", help="entries are under NAME/ (default: watch)")
    add = partial(command.add_argument_group("running").add_argument, action=Once)
    add("--state", type=Path, required=True, metavar="FILE", help="the checkpoint")
    add("--save-every", type=duration, default=10, metavar="TIME", help="default: 10s")
    add("--reference", type=Path, metavar="FILE", help="labelled rows or a state, for drift")
    _add_address(add, default_port=9108)
    add("--once", action="store_true", help="read what is there, save, print and end")
    _add_outputs(command, saves=False)


def _add_fields(command: Parser) -> None:
    add = command.add_argument_group("fields", "Name a nested field as a.b.").add_argument
    add_needed = partial(add, action=Once, required=True, metavar="COL")
    add_needed("--id", help="what a prediction and its label share")
    add_needed("--pred", action="append", help="a line that has it is a prediction")
    add("--true", action="append", metavar="COL", help="a line that has it is a label")
    add("--challenger", action="append", metavar="COL", help="another model's --pred; repeatable")
    add("--feature", action="append", metavar="COL", help="test it for drift; repeatable")
    add_needed("--time", help="epoch seconds, or text such as 2026-03-29T14:05:00Z")
    add("--time-format", action=Once, metavar="FORMAT", help="such as %%d/%%m/%%Y, or epoch_ms")
    add("--by", action="append", metavar="COL", help="score each group; repeat it for more keys")
    add("--missing-group", action=Once, metavar="NAME", help="the group of lines that have none")
    add("--weight", action=Once, metavar="COL", help="a prediction's weight")
    _add_weight_kind(add)
    add("--key", action="append", metavar="COL", help="for intervals: what related rows share")
    add("--omit-missing", action="store_true", help="skip rows with a missing value")


def _add_join(command: Parser) -> None:
    group = command.add_argument_group("window and join", "A TIME is like 90s, 5m, 1h or 7d.")
    add = partial(group.add_argument, action=Once)
    add_time = partial(add, type=duration, metavar="TIME")
    add_time("--length", required=True, help="of the window")
    add_time("--step", required=True, help="by which the window moves")
    add_time("--timeout", help="how long either side waits for the other (default: --length)")
    add_time(
        "--lag", help="show only predictions this old (default: --timeout with a default label)"
    )
    add_time("--corrections", help="until when after a prediction a label replaces an earlier one")
    add_time("--max-lag", default=5, help="how far files may lag each other (default: 5s)")
    add("--default-label", metavar="LABEL", help="for predictions that time out")
    add(
        "--max-pending",
        type=int,
        default=1_000_000,
        metavar="N",
        help="on each side (default: 1000000)",
    )


def _add_metrics(command: Parser) -> None:
    command.add_argument(
        *("-m", "--metric"),
        action="append",
        required=True,
        dest="metrics",
        metavar="METRIC",
        help="such as roc_auc or 'f1(threshold=0.5)'; repeat it for more",
    )


def _add_inputs(command: Parser) -> None:
    command.never_abbreviated = *command.never_abbreviated, *_INPUT_OPTIONS
    add = command.add_argument
    add(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="CSV, TSV, JSON or Parquet; or a folder, a glob, or - for standard input",
    )
    add("--sql", action=Once, metavar="QUERY", help="in place of files, a query for DuckDB")
    _add_metrics(command)
    add("--true", action="append", metavar="COL", help="the truth; repeat it for more references")
    add("--weight", action=Once, metavar="COL", help="the rows' weights")
    _add_weight_kind(add)
    add("--key", action="append", metavar="COL", help="for intervals: what related rows share")
    add("--query", action="append", metavar="COL", help="gather consecutive rows; repeatable")
    add("--qrels", action=Once, type=Path, metavar="FILE", help="TREC relevance judgments")
    add("--all-queries", action="store_true", help="count judged queries without an answer as 0")
    add("--references", nargs="+", action="extend", type=Path, metavar="REF", help="text files")
    add("--omit-missing", action="store_true", help="skip rows with a missing value")
    add("--allow-duplicates", action="store_true", help="do not warn of files with equal content")
    _add_ignore_columns(command)
    _add_reading(add)
    _add_ids(command)
    _add_groups(command)


def _add_ids(command: Parser) -> None:
    add = command.add_argument_group("ids and joins").add_argument
    add("--id", action="append", metavar="COL", help="names a row; repeat it for more parts")
    add("--truth", action="append", type=Path, metavar="FILE", help="has --true; repeatable")
    add("--default-label", action=Once, metavar="LABEL", help="for predictions that --truth lacks")
    add(
        "--repeats",
        action=Once,
        choices=["first", "last"],
        help="which row of an id to keep: by --time, then by file and row",
    )


def _add_reading(add: Callable[..., object]) -> None:
    add("--encoding", action=Once, default="utf-8", help="of text files (default: utf-8)")
    add(
        "--quotes",
        action=Once,
        choices=["double", "backslash", "none"],
        help='how a quoted cell holds a quote: as "", as \\", or no cell is quoted',
    )
    add("--jobs", type=int, default=1, metavar="N", help="how many processes score at once")


def _add_weight_kind(add: Callable[..., object]) -> None:
    add(
        "--weight-kind",
        action=Once,
        choices=["count", "importance"],
        help="for intervals and tests: a weight is a number of rows, or one row's amount or cost",
    )


def _add_groups(command: Parser) -> None:
    add = command.add_argument_group("groups").add_argument
    add("--by", action="append", metavar="COL", help="score each group; repeat it for more keys")
    add("--missing-group", action=Once, metavar="NAME", help="the group of rows that have none")
    add("--time", action=Once, metavar="COL", help="the rows' times, for --every or --repeats")
    add("--every", action=Once, choices=_PERIODS, help="score each calendar period")
    add("--tz", action=Once, metavar="ZONE", help="of the periods, such as Europe/Berlin")
    add("--time-format", action=Once, metavar="FORMAT", help="such as %%d/%%m/%%Y, or epoch_ms")


def _add_gate(command: Parser, *, compares: bool = True) -> None:
    command.never_abbreviated = *command.never_abbreviated, *_GATE_OPTIONS
    add = command.add_argument_group("gates", "A failure exits with status 3.").add_argument
    if compares:
        add(
            "--max-drop",
            action="append",
            type=max_drop,
            metavar="[METRIC=]X",
            help="the intervals must rule out a loss above X; repeatable",
        )
    add(
        "--require",
        action="append",
        type=requirement,
        metavar="'METRIC>=X'",
        help="the whole interval must be so, or with <=; repeatable",
    )
    add("--min-rows", action=Once, type=row_count, metavar="N", help="exempt smaller groups")


def _add_outputs(command: Parser, *, saves: bool = True, has_intervals: bool = True) -> None:
    output = command.add_argument_group("output")
    add, instead = output.add_argument, output.add_mutually_exclusive_group().add_argument
    instead("--json", action="store_true", help="print JSON instead of a table")
    instead("--csv", action="store_true", help="print CSV, a row for each group and metric")
    if has_intervals:
        add("--interval", action="store_true", help="print confidence intervals")
        add("--explain", action="store_true", help="say whether, when and where a metric changed")
        add("--mean", action="store_true", help="add a row with the mean of the groups' results")
        add(
            "--confidence",
            action=Once,
            type=confidence_level,
            default=_CONFIDENCE,
            metavar="LEVEL",
            help=f"of the intervals (default: {_CONFIDENCE})",
        )
    add("--html", action=Once, type=Path, metavar="FILE", help="write a report, as one page")
    add("--title", action=Once, metavar="TEXT", help="of the page")
    add("--plot", action=Once, type=Path, metavar="PNG", help="write a picture")
    if saves:
        add("--save", action=Once, type=Path, metavar="STATE", help="write the state, for later")

"""`streammetrics history`."""

from argparse import Namespace

from streammetrics.cli.history_answer import answer
from streammetrics.cli.outputs import prepare_outputs, print_data, print_result, write_outputs
from streammetrics.cli.storing import described
from streammetrics.decisions.changes import FEWEST_PERIODS
from streammetrics.errors import SettingError, noting_warnings
from streammetrics.history.answers import Budget, reading
from streammetrics.history.database import Entry
from streammetrics.history.history import delete, prune
from streammetrics.history.question import NAMES
from streammetrics.results.spreadsheet import csv_text
from streammetrics.results.summary import as_json
from streammetrics.values.display import aligned
from streammetrics.values.period_names import key_parts
from streammetrics.values.scalars import quote
from streammetrics.wrappers.grouped import grouped_view

_GATE_OPTIONS = "require", "max_drop", "min_rows"  # Named first, since a gate sets `interval`.
_ANSWER_OPTIONS = *_GATE_OPTIONS, "interval", "explain", "mean", "html", "plot", "save"


def history(options: Namespace) -> int:
    given = ((name, vars(options)[name]) for name in NAMES)
    choices = {
        name: [own] if isinstance(own, str) else own for name, own in given if own is not None
    }
    if options.serve:
        from streammetrics.cli.history_server import serve

        _refuse_unused(options, "--serve", *_ANSWER_OPTIONS, "json", "csv")
        return serve(choices, options)
    if {"host", "port"} & vars(options).get("given", {}).keys():
        raise SettingError("--host and --port need --serve.")
    if options.list:
        _refuse_unused(options, "--list", *NAMES, *_ANSWER_OPTIONS, "title")
        return _list(options)
    if options.delete is not None or options.prune_before is not None:
        flag = "--prune-before" if options.delete is None else "--delete"
        _refuse_unused(options, flag, *NAMES, *_ANSWER_OPTIONS, "title", "json", "csv")
        return _remove(flag, options)
    if options.explain and not options.every:
        raise SettingError("--explain needs --every hour, day, week or month.")
    figure, cautions = prepare_outputs(options, options.files), list[str]()
    with noting_warnings(cautions), reading(options.files) as files:
        accumulator, provenance = answer(files, choices, options, Budget())
    groups = grouped_view(accumulator) if options.every else None
    options.explain |= len({key_parts(key)[0] for key in groups or ()}) >= FEWEST_PERIODS
    metadata = provenance.metadata() | {"name": None}
    return write_outputs(
        accumulator, metadata, provenance.scored_columns, options, figure, cautions
    )


def _refuse_unused(options: Namespace, flag: str, *names: str) -> None:
    for name in (name for name in names if vars(options)[name] not in (None, False)):
        raise SettingError(f"--{name.replace('_', '-')} has no effect with {flag}. Leave one out.")


def _list(options: Namespace) -> int:
    with reading(options.files) as files:
        entries = files.entries()
        layout = files.layout if entries else None
    if options.json:
        print_data(as_json((vars(layout) if layout else {}) | {"entries": entries}))
    elif options.csv:
        print_data(csv_text([Entry._fields, *entries]))
    else:
        rows = [
            [n, first or "", last or "", f"{s:,}", f"{r:,}"] for n, first, last, s, r in entries
        ]
        table = aligned([Entry._fields, *rows], text_columns=3)
        print_result(f"It keeps {layout}.\n\n{table}" if entries else "There are no entries.")
    return 0


def _remove(flag: str, options: Namespace) -> int:
    if len(options.files) > 1:
        raise SettingError(f"{flag} changes one file. Run it for each.")
    (path,) = options.files
    if options.delete is None:
        print_result(f"Deleted states: {prune(path, options.prune_before):,}.")
    else:
        print_result(f"Deleted {quote(options.delete)}: {described(delete(path, options.delete))}.")
    return 0

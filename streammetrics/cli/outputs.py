"""What a command leaves behind: its report, a state, a picture and an exit status."""

import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.cli.gate import judge
from streammetrics.cli.gate_rules import gate_of
from streammetrics.cli.pictures import new_figure, save_picture
from streammetrics.cli.provenance import Columns
from streammetrics.cli.weights import check_weight_kind
from streammetrics.core.envelope import MAGIC
from streammetrics.core.files import write_atomically
from streammetrics.core.structure import keywords_of
from streammetrics.errors import IntervalWarning, SettingError
from streammetrics.reports import require_report_extra
from streammetrics.results.spreadsheet import as_csv
from streammetrics.results.summary import Summary, as_json, summarize, without_intervals
from streammetrics.results.text import as_table, some_of
from streammetrics.results.views import Results
from streammetrics.tables.models import compared_with_itself

GATE_FAILED = 3
_INPUTS = "files", "states", "folder", "sql", "truth", "references", "qrels", "reference", "current"


class Beside(NamedTuple):
    """More results, in each output's form."""

    data: Mapping[str, Any] = {}
    text: str = ""
    sections: Iterable[Any] = ()


def prepare_outputs(options: Namespace, inputs: list[Path]) -> Any:
    """Checks the output paths before any work is done. Returns the figure for --plot, if any."""
    if (options.history is None) != (options.entry is None):
        raise SettingError("--history and --as go together: a file, and the name of this entry.")
    paths = list(filter(None, (options.save, options.plot, options.html, options.history)))
    for path in paths:
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, because its folder does not exist.")
        if path.exists() and any(map(path.samefile, inputs)):
            raise SettingError(
                f"{path} is an input, and would be overwritten. Choose another name."
            )
    if len({path.resolve() for path in paths}) < len(paths):
        raise SettingError("Two outputs name the same file. Give each its own.")
    if options.html and options.html.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"--html is {options.html}, but it must end in .html.")
    if options.title is not None and not options.html and vars(options).get("once", True):
        raise SettingError("--title names a page, so it needs --html.")
    if options.html:
        require_report_extra()
    if options.save and options.save.is_file():
        with options.save.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise SettingError(f"--save would overwrite {options.save}, which is not a state.")
    return new_figure(options.plot) if options.plot else None


def write_outputs(
    accumulator: Any,
    metadata: dict[str, Any],
    columns: Columns,
    options: Namespace,
    figure: Any,
    cautions: Sequence[str] = (),
    tally: Any = None,
    beside: Beside = Beside(),  # noqa: B008
) -> int:
    """Returns the exit status. `cautions` were given already, and go on the page too.

    A `tally` says what became of the input's rows or queries.
    """
    gate = gate_of(accumulator, name := metadata["name"], options)
    results = Results(accumulator, options.confidence)
    if options.mean and results.grouped is None:
        raise SettingError("--mean is the mean of groups, but this state was saved without --by.")
    if options.save:
        accumulator.save(options.save, metadata=metadata)
    if columns.get("weight") and (options.interval or options.html or options.plot):
        kind = next(iter(columns.get("weight-kind", [])), None)
        cautions = [*cautions, *check_weight_kind(accumulator, kind)]
    summary = summarize(results, name, options.interval, options.mean)
    copies = metadata.get("copies_of_baseline", [])
    verdict = judge(summary, gate, copies) if gate else None
    period = columns.get("time", [])
    names = period + columns.get("by", [])
    changes, explained = None, ""
    if options.explain:
        from streammetrics.results.changes import changes_in

        changes = changes_in(accumulator, names)
        explained = "\n".join(changes.paragraphs())
    notes = [
        text
        for text in (tally and str(tally), beside.text, explained, verdict and str(verdict))
        if text
    ]
    if options.csv:
        has_intervals = options.interval or "differences" in summary
        print_data(as_csv(results, name, names, has_intervals, options.mean))
    elif options.json:
        summary |= ({tally.heading: tally} if tally else {}) | dict(beside.data)
        summary |= {"explanation": changes.summary()} if changes else {}
        print_data(as_json(summary | ({"gate": verdict.summary()} if verdict else {})))
    else:
        print_result("\n\n".join([as_table(summary, names if period else []), *notes]))
    for note in notes if options.csv else filter(None, [verdict]) if options.json else ():
        print(note, file=sys.stderr)
    if options.interval:
        _warn_of_missing_intervals(accumulator, summary)
    if options.html:
        from streammetrics.reports.page import Request, render

        cautions = [*cautions, *([compared_with_itself(copies)] if copies else [])]
        request = Request(
            options.title,
            names or None,
            facts=tally and _facts(tally),
            origin=origin_of(options, columns),
            cautions=cautions,
            verdict=verdict.lines() if verdict else None,
            changes=changes,
            last=beside.sections,
        )
        write_atomically(options.html, render(results, request).encode())
    if figure is not None:
        save_picture(results, figure, options.plot)
    return GATE_FAILED if verdict and not verdict.passed else 0


def _facts(tally: Any) -> dict[str, str]:
    counts = tally._asdict().items()
    return {f"{tally.heading}: {name}".replace("_", " "): f"{n:,}" for name, n in counts}


def origin_of(options: Namespace, columns: Columns) -> dict[str, str]:
    """What a page says of where its rows came from, by option."""
    inputs = {name: vars(options).get(name) for name in _INPUTS}
    given = {name: own if isinstance(own, list) else [own] for name, own in inputs.items() if own}
    return {name: some_of(list(map(str, own)), 4) for name, own in (given | columns).items() if own}


def _warn_of_missing_intervals(accumulator: Any, summary: Summary) -> None:
    if lacking := without_intervals(summary):
        has_buckets = "key" in keywords_of(accumulator)
        why = "it is too biased" if has_buckets else "the state was saved without --interval"
        message = f"{', '.join(lacking)} has no interval, since {why}."
        warnings.warn(message, IntervalWarning, stacklevel=1)


def print_data(text: str) -> None:
    """For programs, which expect UTF-8 in a file or pipe whatever the locale."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    print_result(text)


def print_result(text: str) -> None:
    """Neither a narrow encoding nor a reader that has gone, such as `head`, is a failure."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # Flushing at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

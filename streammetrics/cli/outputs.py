"""What a command leaves behind: its report, a state, a picture and an exit status."""

import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from streammetrics.cli.gate import directions_of, judge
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
from streammetrics.results.text import as_table
from streammetrics.results.views import Results
from streammetrics.tables.models import compared_with_itself

GATE_FAILED = 3


def prepare_outputs(options: Namespace, inputs: list[Path]) -> Any:
    """Checks the output paths before any work is done. Returns the figure for --plot, if any."""
    paths = list(filter(None, (options.save, options.plot, options.html)))
    for path in paths:
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, because its folder does not exist.")
        if path.exists() and any(map(path.samefile, inputs)):
            raise SettingError(
                f"{path} is an input, and would be overwritten. Choose another name."
            )
    if len({path.resolve() for path in paths}) < len(paths):
        raise SettingError("--save, --plot and --html name the same file. Give each its own.")
    if options.html and options.html.suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"--html is {options.html}, but it must end in .html.")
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
) -> int:
    """Returns the exit status. `cautions` were given already, and go on the page too."""
    name, is_gated = metadata["name"], options.max_drop is not None
    directions = directions_of(accumulator, name) if is_gated else {}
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
    verdict = judge(summary, directions, options.max_drop, copies) if is_gated else None
    period = columns.get("time", [])
    names = period + columns.get("by", [])
    if options.csv:
        has_intervals = options.interval or "differences" in summary
        print_result(as_csv(results, name, names, has_intervals, options.mean))
    elif options.json:
        print_result(as_json(summary | ({"gate": verdict} if verdict else {})))
    else:
        print_result(
            as_table(summary, names if period else []) + (f"\n\n{verdict}" if verdict else "")
        )
    if verdict and (options.csv or options.json):
        print(verdict, file=sys.stderr)
    if options.interval:
        _warn_of_missing_intervals(accumulator, summary)
    if options.html:
        from streammetrics.reports.page import Request, render

        cautions = [*cautions, *([compared_with_itself(copies)] if copies else [])]
        request = Request(key_names=names or None, cautions=cautions)
        write_atomically(options.html, render(results, request).encode())
    if figure is not None:
        save_picture(results, figure, options.plot)
    return GATE_FAILED if verdict and not verdict.passed else 0


def _warn_of_missing_intervals(accumulator: Any, summary: Summary) -> None:
    if lacking := without_intervals(summary):
        has_buckets = "key" in keywords_of(accumulator)
        why = "it is too biased" if has_buckets else "the state was saved without --interval"
        message = f"{', '.join(lacking)} has no interval, since {why}."
        warnings.warn(message, IntervalWarning, stacklevel=1)


def print_result(text: str) -> None:
    """Neither a narrow encoding nor a reader that has gone, such as `head`, is a failure."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # Flushing at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""What a command leaves behind: its report, a state, a picture and an exit status."""

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from streammetrics.cli.gate import directions_of, judge
from streammetrics.cli.pictures import new_figure, save_picture
from streammetrics.cli.report import as_table
from streammetrics.cli.summary import as_json, summarize
from streammetrics.core.envelope import MAGIC
from streammetrics.errors import SettingError

GATE_FAILED = 3


def prepare_outputs(options: Namespace, inputs: list[Path]) -> Any:
    """Checks the output paths before any work is done. Returns the figure for --plot, if any."""
    for path in filter(None, (options.save, options.plot)):
        if not path.parent.is_dir():
            raise SettingError(f"{path} cannot be written, because its folder does not exist.")
        if path.exists() and any(map(path.samefile, inputs)):
            raise SettingError(
                f"{path} is an input, and would be overwritten. Choose another name."
            )
    if options.save and options.plot and options.save.resolve() == options.plot.resolve():
        raise SettingError("--save and --plot name the same file. Give each its own.")
    if options.save and options.save.is_file():
        with options.save.open("rb") as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise SettingError(f"--save would overwrite {options.save}, which is not a state.")
    return new_figure(options.plot) if options.plot else None


def write_outputs(
    accumulator: Any, metadata: dict[str, Any], options: Namespace, figure: Any
) -> int:
    """Returns the exit status."""
    name, is_gated = metadata["name"], options.max_drop is not None
    directions = directions_of(accumulator, name) if is_gated else {}
    if options.save:
        accumulator.save(options.save, metadata=metadata)
    summary = summarize(accumulator, name, options.confidence)
    verdict = judge(summary, directions, options.max_drop) if is_gated else None
    if options.json:
        print_result(as_json(summary | ({"gate": verdict} if verdict else {})))
        if verdict:
            print(verdict, file=sys.stderr)
    else:
        print_result(as_table(summary) + (f"\n\n{verdict}" if verdict else ""))
    if figure is not None:
        save_picture(accumulator, figure, options.plot, options.confidence)
    return GATE_FAILED if verdict and not verdict.passed else 0


def print_result(text: str) -> None:
    """Neither a narrow encoding nor a reader that has gone, such as `head`, is a failure."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except BrokenPipeError:  # Flushing at exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

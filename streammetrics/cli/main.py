"""The command's messages and exit status."""

import atexit
import gc
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from streammetrics.cli.remedies import in_command_terms
from streammetrics.errors import StreamMetricsError, StreamMetricsWarning


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # The process is the command's own, and makes few cycles to collect.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        from streammetrics.cli.arguments import parse
        from streammetrics.cli.imports import import_metrics

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
            options = parse(sys.argv[1:] if arguments is None else arguments)
            options.owns_process = arguments is None
            options.own_metrics = import_metrics(options.imports)
            status: int = options.run(options)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}." if error.filename else error)
    except StreamMetricsError as error:
        _complain(in_command_terms(str(error)))
    except (StreamMetricsWarning, BrokenExecutor, MemoryError, UnicodeError) as error:
        _complain(str(error) or type(error).__name__)
    else:
        return status
    return 1


def _complain(message: object) -> None:
    print(f"streammetrics: {message}", file=sys.stderr)

"""`streammetrics watch`: from its options to a running watcher."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from streammetrics.cli.outputs import Beside, prepare_outputs, write_outputs
from streammetrics.cli.watch_options import Plan, plan_of
from streammetrics.cli.watch_state import resume, tell
from streammetrics.cli.weights import check_weight_kind
from streammetrics.core.structure import form_of
from streammetrics.errors import SettingError
from streammetrics.reports import wording
from streammetrics.results.text import as_table
from streammetrics.values.display import printable
from streammetrics.watch import facts
from streammetrics.watch.listing import SUFFIXES
from streammetrics.watch.live import LiveReader, Showing
from streammetrics.watch.open_files import raise_open_file_limit
from streammetrics.watch.progress import kept_copies, locked
from streammetrics.watch.reading import EventReader
from streammetrics.watch.server import serving
from streammetrics.watch.watcher import Watcher


def watch(options: Namespace) -> int:
    if options.history and options.entry is None:
        options.entry = "watch"
    figure = prepare_outputs(options, [options.state] if options.state.exists() else [])
    if options.history and options.history.resolve() == options.state.resolve():
        raise SettingError("--history and --state name the same file. Give each its own.")
    plan = plan_of(options)
    raise_open_file_limit()
    with locked(options.state), _caught_signals() as signals:
        watcher = watcher_for(plan, options)
        with closing(watcher.folder), _served(watcher, plan.showing, options):
            watcher.run(lambda: bool(signals), save_every=options.save_every, once=options.once)
            _tell_accounts(watcher, options)
    if not options.once:
        return 0
    return 128 + signals[0] if signals else _print_results(watcher, plan.showing, options, figure)


def watcher_for(plan: Plan, options: Namespace) -> Watcher:
    monitor, progress = resume(plan, options)
    reader = EventReader(
        plan.fields,
        form_of(plan.metric),
        progress.spelling,
        default_label=plan.default_label,
        time_format=options.time_format,
        missing_group=options.missing_group,
    )
    return Watcher(
        options.folder,
        options.state,
        monitor,
        progress,
        reader,
        max_lag=options.max_lag,
        tell=tell,
        ignored=[
            *kept_copies(options.state),
            *filter(None, [options.reference, options.history]),
        ],
    )


def _print_results(watcher: Watcher, showing: Showing, options: Namespace, figure: Any) -> int:
    live = LiveReader(watcher.monitor, showing).read(None)
    cautions = [*facts.cautions(watcher), *showing.cautions]
    for message in [*map(": ".join, facts.against(live).items()), *cautions]:
        tell(message)
    beside = Beside(live.additions(showing))
    if live.comparison is not None:
        beside = beside._replace(
            text=f"With challengers: {as_table(beside.data['comparison'], [])}"
        )
    if options.html:
        from streammetrics.watch.sections import beside_scores

        beside = beside._replace(sections=beside_scores(live, showing))
    given = {"weight": options.weight, "weight-kind": options.weight_kind}
    columns = {"by": list(showing.by)} | {flag: [own] for flag, own in given.items() if own}
    scores, metadata = live.shown.accumulator, {"name": showing.typed_name}
    return write_outputs(scores, metadata, columns, options, figure, cautions, beside=beside)


@contextmanager
def _served(watcher: Watcher, showing: Showing, options: Namespace) -> Iterator[None]:
    if options.once:
        yield
        return
    from streammetrics.cli.history_server import responder
    from streammetrics.watch.pages import pages_of

    window = watcher.monitor.snapshot()
    cautions = check_weight_kind(window, options.weight_kind) if options.weight else []
    for caution in showing.cautions:
        tell(caution)
    of_history = {"files": [options.history], "allow_duplicates": False, "ignore_columns": False}
    respond = responder({}, Namespace(**vars(options) | of_history)) if options.history else None
    pages = pages_of(watcher, showing._replace(cautions=[*cautions, *showing.cautions]), respond)
    with serving(options.host, options.port, pages) as address:
        tell(f"watching {options.folder}. See {address}/ and {address}/metrics")
        yield


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    """Those that came. They are only noted, so that a step is never left half done."""
    caught: list[int] = []
    earlier = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield caught
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _tell_accounts(watcher: Watcher, options: Namespace) -> None:
    counts = [f"{name} {count:,}" for name, count in facts.accounts(watcher).items() if count]
    tell(", ".join(counts) or f"{options.folder} has no lines in {', '.join(SUFFIXES)} files.")
    for file in watcher.folder.files:
        if file.unread and not file.has_more:
            tell(f"{printable(file.position.name)} ends in an unfinished line, not yet read.")
    if options.once and (lag := watcher.monitor.lag):
        tell(
            f"Predictions from the logs' last {wording.duration(lag)} are left out, since labels "
            "may still come. To see those that have labels, pass --lag 0."
        )

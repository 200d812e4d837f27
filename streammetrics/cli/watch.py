"""`streammetrics watch`: from its options to a running watcher."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from streammetrics.cli.outputs import prepare_outputs, write_outputs
from streammetrics.cli.parsing import last_of
from streammetrics.cli.remedies import in_command_terms
from streammetrics.cli.templates import build_template, with_intervals
from streammetrics.cli.weights import check_weight_kind
from streammetrics.core.loading import read_file, restore
from streammetrics.core.structure import form_of
from streammetrics.errors import SettingError, StateError
from streammetrics.extras import import_extra
from streammetrics.forms.form import Form
from streammetrics.forms.shaped import ShapedForm
from streammetrics.metrics.results import printable
from streammetrics.monitoring.checkpoint import carries
from streammetrics.monitoring.monitor import Monitor
from streammetrics.reports import require_report_extra
from streammetrics.results.current import Latest
from streammetrics.tables.listing import storable
from streammetrics.tables.time_text import check_time_format
from streammetrics.watch import facts
from streammetrics.watch.field_values import Spelling, default_label_of
from streammetrics.watch.listing import SUFFIXES
from streammetrics.watch.open_files import raise_open_file_limit
from streammetrics.watch.progress import Progress, keep_copy, kept_copies, locked
from streammetrics.watch.reading import EventReader, Fields
from streammetrics.watch.reference import on_prediction_for, read_reference
from streammetrics.watch.server import serving
from streammetrics.watch.watcher import Watcher

_REMEMBERED = (
    *("metrics", "id", "pred", "true", "time", "by", "weight", "key", "length", "step", "timeout"),
    *("lag", "max_pending", "default_label", "omit_missing", "interval", "time_format"),
    "weight_kind",
)
_EARLIER_SPELLING = (
    "An earlier release made this state, so labels and groups go on as they are written: "
    '"cat " is not "cat". To read them as eval does, name a new --state.'
)
_WEIGHTED_DRIFT = (
    "Drift is tested on weighted shares, where a few large amounts raise false alarms. Watch for "
    "drift in a run without --weight. If weights are numbers of rows, pass --weight-kind count."
)


def watch(options: Namespace) -> int:
    _check(options)
    figure = prepare_outputs(options, [options.state] if options.state.exists() else [])
    metric, typed_name = build_template(options)
    metric = with_intervals(metric, options)
    fields = _fields(form_of(metric), options)
    default_label = default_label_of(form_of(metric), options.default_label)
    reference = _reference(metric, fields, options)
    raise_open_file_limit()
    with locked(options.state), _caught_signals() as signals:
        monitor, progress = _resume(metric, reference, default_label, fields, options)
        reader = EventReader(
            fields,
            form_of(metric),
            progress.spelling,
            default_label=default_label,
            time_format=options.time_format,
            missing_group=options.missing_group,
        )
        watcher = Watcher(
            options.folder,
            options.state,
            monitor,
            progress,
            reader,
            max_lag=options.max_lag,
            tell=_tell,
            ignored=[*kept_copies(options.state), *filter(None, [options.reference])],
        )
        with closing(watcher.folder), _served(watcher, reference, options):
            watcher.run(lambda: bool(signals), save_every=options.save_every, once=options.once)
            _tell_accounts(watcher, options)
    if not options.once:
        return 0
    if signals:
        return 128 + signals[0]
    cautions = facts.cautions(watcher, None) + _drift_cautions(options)
    now = Latest(options.confidence).read(watcher.monitor, None)
    if reference is not None:
        for name, text in facts.against(reference, now, bool(options.by)).items():
            _tell(f"{name}: {text}")
    for caution in cautions:
        _tell(caution)
    scores = now.scores.accumulator.window()
    scores = scores if options.by else scores.overall()
    given = {"weight": options.weight, "weight-kind": options.weight_kind}
    columns = {"by": list(fields.by)} | {flag: [own] for flag, own in given.items() if own}
    return write_outputs(scores, {"name": typed_name}, columns, options, figure, cautions)


def _drift_cautions(options: Namespace) -> list[str]:
    is_uneven = options.reference and options.weight and options.weight_kind != "count"
    return [_WEIGHTED_DRIFT] if is_uneven else []


def _check(options: Namespace) -> None:
    if not options.folder.is_dir():
        raise SettingError(f"{options.folder} is not a folder. Name the one that holds the logs.")
    if options.missing_group is not None and not options.by:
        raise SettingError("--missing-group needs --by.")
    if options.weight_kind and not options.weight:
        raise SettingError("--weight-kind needs --weight.")
    if options.time_format is not None:
        check_time_format(options.time_format)
    if not options.once:
        for flag in ("json", "csv", "html", "plot"):
            if vars(options)[flag]:
                raise SettingError(f"--{flag} needs --once. Without it, results are served.")
        import_extra("prometheus_client", "prometheus")
        require_report_extra()


def _fields(form: Form, options: Namespace) -> Fields:
    pred, true, by, key = (
        list(map(storable, vars(options)[flag] or [])) for flag in ("pred", "true", "by", "key")
    )
    if not true and not (form.takes_values and options.default_label is None):
        raise SettingError("Name the labels' field with --true.")
    truth, prediction = form.kinds if isinstance(form, ShapedForm) else (None, None)
    if prediction != "vector":
        pred = [last_of("--pred", pred)]
    if true and truth != "vector":
        true = [last_of("--true", true)]
    if set(pred) & set(true):
        raise SettingError("--pred and --true name one field, but they tell a line's kind.")
    return Fields(storable(options.id), pred, true, storable(options.time), by, options.weight, key)


def _reference(metric: Any, fields: Fields, options: Namespace) -> Any:
    if options.reference is None:
        return None
    return read_reference(options.reference, metric, fields, missing_group=options.missing_group)


def _resume(
    metric: Any, reference: Any, default_label: Any, fields: Fields, options: Namespace
) -> tuple[Monitor, Progress]:
    """From the checkpoint if there is one, with whatever settings have changed since."""
    unlabelled = None if reference is None else on_prediction_for(reference, options.omit_missing)
    settings = {
        name: vars(options)[name] for name in ("length", "step", "timeout", "lag", "max_pending")
    }
    settings |= {"metric": metric, "default_label": default_label}
    monitor = Monitor(**settings, on_prediction=unlabelled)
    given = vars(options) | {"pred": ", ".join(fields.pred), "true": ", ".join(fields.true)}
    flags = {name: ascii(given[name]) for name in _REMEMBERED}
    flags["reference"] = ascii(unlabelled)
    if not options.state.exists():
        spelling = Spelling(is_standard=True, groups_are_text=options.missing_group is not None)
        return monitor, Progress(1, flags, spelling=spelling)
    try:
        monitor = Monitor.load(options.state, **settings, on_prediction=unlabelled)
        progress = Progress.of(monitor.offset)
    except (StateError, SettingError) as error:
        raise error.reworded(f"{options.state}: {error}") from None
    earlier = {"weight_kind": ascii(None)} | progress.flags
    if changed := [name for name in flags if earlier.get(name, flags[name]) != flags[name]]:
        _go_on_with_changes(changed, monitor, options.state)
    if not progress.spelling.is_standard:
        _tell(_EARLIER_SPELLING)
    progress.flags = flags
    return monitor, progress


def _go_on_with_changes(names: list[str], monitor: Monitor, state: Path) -> None:
    if "by" in names:
        raise SettingError(
            "--by is not what the state was made with, and its rows cannot be grouped again. "
            "Name a new --state to read the logs from their start."
        )
    flags = ", ".join(f"--{name.replace('_', '-').removesuffix('s')}" for name in names)
    saved: Any = restore(read_file(state).document)
    window = (
        "So does the window" if carries(saved, monitor.snapshot()) else "The window starts again"
    )
    _tell(
        f"{flags} changed. Positions, counts and waiting rows carry over. {window}. "
        f"The old checkpoint is kept as {keep_copy(state)}."
    )


@contextmanager
def _served(watcher: Watcher, reference: Any, options: Namespace) -> Iterator[None]:
    if options.once:
        yield
        return
    from streammetrics.watch.pages import pages_of

    window = watcher.monitor.snapshot()
    cautions = check_weight_kind(window, options.weight_kind) if options.weight else []
    for caution in _drift_cautions(options):
        _tell(caution)
        cautions.append(caution)
    pages = pages_of(watcher, reference, options.by, options.confidence, cautions, options.title)
    with serving(options.host, options.port, pages) as address:
        _tell(f"watching {options.folder}. See {address}/ and {address}/metrics")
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
    _tell(", ".join(counts) or f"{options.folder} has no lines in {', '.join(SUFFIXES)} files.")
    for file in watcher.folder.files:
        if file.unread and not file.has_more:
            _tell(f"{printable(file.position.name)} ends in an unfinished line, not yet read.")
    if options.once and (lag := watcher.monitor.lag):
        _tell(
            f"Predictions from the logs' last {lag:g} seconds are left out, since their labels may "
            "still come. To see those that have labels, pass --lag 0."
        )


def _tell(message: str) -> None:
    print(f"streammetrics: {in_command_terms(message)}", file=sys.stderr, flush=True)

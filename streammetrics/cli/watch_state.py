"""Where `streammetrics watch` begins: at its checkpoint, with any options that have changed."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from streammetrics.arrays.adapters import object_array
from streammetrics.cli.remedies import in_command_terms
from streammetrics.cli.watch_options import Plan
from streammetrics.core.loading import read_file, restore
from streammetrics.errors import SettingError, StateError
from streammetrics.monitoring.checkpoint import carries
from streammetrics.monitoring.monitor import Monitor
from streammetrics.watch.field_values import Spelling
from streammetrics.watch.monitor import StoredFollowers, WatchedMonitor
from streammetrics.watch.progress import Progress, dump_events, keep_copy

_REMEMBERED = (
    *("metrics", "id", "pred", "true", "time", "by", "weight", "key", "length", "step", "timeout"),
    *("lag", "max_pending", "default_label", "omit_missing", "interval", "time_format"),
    "weight_kind",
)
_ATTACHED = "challenger", "feature"  # Waiting events hold their values by position.
_IF_GIVEN = *_ATTACHED, "corrections", "history", "every", "tz", "as"
_NONE = ascii(None)
_EARLIER_SPELLING = (
    "An earlier release made this state, so labels and groups go on as they are written: "
    '"cat " is not "cat". To read them as eval does, name a new --state.'
)


def resume(plan: Plan, options: Namespace) -> tuple[WatchedMonitor, Progress]:
    names = "length", "step", "timeout", "lag", "max_pending", "corrections"
    settings = {name: vars(options)[name] for name in names} | {"metric": plan.metric}
    settings |= {"default_label": plan.default_label, "on_prediction": plan.on_prediction}
    monitor, flags = WatchedMonitor(**settings), _flags(plan, options)
    if not options.state.exists():
        monitor.follow(plan.following, StoredFollowers())
        spelling = Spelling(is_standard=True, groups_are_text=options.missing_group is not None)
        return monitor, Progress(1, flags, spelling=spelling)
    try:
        monitor = WatchedMonitor.load(options.state, **settings)
        progress = Progress.of(monitor.offset)
        earlier = dict.fromkeys(("weight_kind", *_IF_GIVEN), _NONE) | progress.flags
        now = dict.fromkeys(_IF_GIVEN, _NONE) | flags
        if "by" in (
            changed := [name for name, own in now.items() if earlier.get(name, own) != own]
        ):
            raise SettingError(
                "--by is not what the state was made with, and its rows cannot be grouped again. "
                "Name a new --state to read the logs from their start."
            )
        monitor.follow(plan.following, progress.followers or StoredFollowers())
    except (StateError, SettingError) as error:
        raise error.reworded(f"{options.state}: {error}") from None
    if changed:
        _tell_of_changes(changed, monitor, options.state)
    if not progress.spelling.is_standard:
        tell(_EARLIER_SPELLING)
    events = progress.events()
    stale = {
        f"{name}s": object_array([None] * len(events)) for name in changed if name in _ATTACHED
    }
    progress.flags, progress.waiting = flags, dump_events(replace(events, **stale))
    return monitor, progress


def _flags(plan: Plan, options: Namespace) -> dict[str, str]:
    fields, target = plan.fields, plan.following.target
    given = vars(options) | {"pred": ", ".join(fields.pred), "true": ", ".join(fields.true)}
    given |= {
        "feature": fields.features,
        "as": options.entry,
        "history": target and str(target.path),
    }
    flags = {name: ascii(given[name]) for name in _REMEMBERED}
    flags["reference"] = ascii(plan.on_prediction)
    return flags | {name: ascii(given[name]) for name in _IF_GIVEN if given[name]}


def _tell_of_changes(names: list[str], monitor: Monitor, state: Path) -> None:
    names = [name for name in names if name != "as" or "history" not in names]  # It has a default.
    flags = ", ".join(f"--{name.replace('_', '-').replace('metrics', 'metric')}" for name in names)
    saved: Any = restore(read_file(state).document)
    window = (
        "So does the window" if carries(saved, monitor.snapshot()) else "The window starts again"
    )
    tell(
        f"{flags} changed. Positions, counts and waiting rows carry over. {window}. "
        f"The old checkpoint is kept as {keep_copy(state)}."
    )


def tell(message: str) -> None:
    print(f"streammetrics: {in_command_terms(message)}", file=sys.stderr, flush=True)

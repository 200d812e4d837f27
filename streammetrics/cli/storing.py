"""`--history FILE --as NAME`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from streammetrics.cli.provenance import Columns, MergeChecks, Provenance
from streammetrics.errors import InputWarning, MergeError, SettingError, StateError, warn
from streammetrics.history import history
from streammetrics.history.database import Database, Entry, opened
from streammetrics.history.layout import Layout, checked_name
from streammetrics.results.text import some_of
from streammetrics.values.period_names import key_parts
from streammetrics.values.scalars import quote
from streammetrics.wrappers.grouped import grouped_view


def layout_for(scored: Sequence[Columns], options: Namespace) -> Layout:
    """The layout of states scored on these columns, or the history's if they do not say."""
    checked_name("--as", options.entry)
    layouts = [
        Layout.of(own["every"][0], next(iter(own.get("tz", ())), None), own.get("by", ()))
        for own in scored
        if own.get("every")
    ]
    for other in (own for own in layouts if not own.is_like(layouts[0])):
        raise SettingError(f"The states have {layouts[0]}, and {other}. Score them all alike.")
    if options.history.exists():
        with opened(options.history, "read") as database:
            for own in layouts[:1]:
                database.require_layout(own)
            layouts += filter(None, [database.layout])
    if not layouts:
        raise SettingError(
            "A new history must know its periods, but these states were not saved by eval or "
            "compare with --every. Store the first one from Python, with History.put()."
        )
    if not all(own.get("every") for own in scored):
        message = f"A state does not say how it was scored, so it is taken to have {layouts[0]}."
        warn(InputWarning(f"{message} If it has not, delete this entry."))
    return layouts[0]


def store(accumulator: Any, layout: Layout, provenance: Provenance, options: Namespace) -> None:
    def check(database: Database) -> None:
        others = _provenances(database, besides=options.entry)
        if not options.allow_duplicates:
            _refuse_stored_inputs(provenance, others, options)
        _warn_of_watched_periods(accumulator, others)
        checks = MergeChecks(allow_duplicates=True, ignore_columns=options.ignore_columns)
        for name in [name for name, own in others.items() if own.scored_columns][-1:]:
            checks.add(f"The entry {quote(name)}", others[name])
        checks.add("this one", provenance)

    path, metadata = options.history, provenance.metadata()
    old, new = history.store(path, options.entry, accumulator, layout, metadata, check)
    fate = f"It replaces {described(old)}." if old else "It replaces nothing."
    told = f"Stored {quote(new.name)} in {path}, which keeps {layout}: {described(new)}. {fate}"
    print(f"streammetrics: {told}", file=sys.stderr)


def described(entry: Entry) -> str:
    span = " to ".join(dict.fromkeys(filter(None, [entry.first, entry.last])))
    return f"{entry.rows:,} row{'s' * (entry.rows != 1)}" + f" of {span}" * bool(span)


def _provenances(database: Database, besides: str) -> dict[str, Provenance]:
    """A damaged entry must not keep others from being stored."""
    found = {}
    for number, name in database.names().items():
        with suppress(StateError):
            if name != besides:
                found[name] = Provenance.of_entry(database.template(number).metadata)
    return found


def _warn_of_watched_periods(accumulator: Any, others: dict[str, Provenance]) -> None:
    """Which files `watch` has read is not known, so the rows may be the same."""
    periods = {key_parts(group)[0] for group in grouped_view(accumulator) or ()}
    if names := [name for name, own in others.items() if own.watched_period in periods]:
        listed = some_of(list(map(quote, names)), 3)
        message = f"watch has stored some of these periods too, as {listed}. Both count."
        warn(InputWarning(f"{message} If the rows are the same, --delete those entries."))


def _refuse_stored_inputs(
    new: Provenance, others: dict[str, Provenance], options: Namespace
) -> None:
    files = dict([*new.inputs, *new.related_inputs])
    for name, other in others.items():
        for fingerprint in (
            own for own, _ in [*other.inputs, *other.related_inputs] if own in files
        ):
            raise MergeError(
                f"{options.history} has {files[fingerprint]} under the name {quote(name)}, so it "
                "would be counted twice. To replace that entry, give its name to --as. If both "
                "should count, pass --allow-duplicates."
            )

"""The two sides of `streammetrics drift`, from tables or saved states, with the same columns."""

import re
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from streammetrics.cli.merging import read_state
from streammetrics.core.loading import is_state
from streammetrics.core.structure import has_layer, readings
from streammetrics.decisions.nesting import find
from streammetrics.errors import InputError, LimitError, SettingError
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.results.drift import Sample
from streammetrics.results.views import Results
from streammetrics.tables.column_kinds import Kind, kind_of, named_kind
from streammetrics.tables.columns import request
from streammetrics.tables.files import pieces_of, score_pieces
from streammetrics.tables.fingerprints import warn_of_copies
from streammetrics.tables.formats.sources import ReadOptions
from streammetrics.tables.listing import STDIN, DataFile, data_files, list_files
from streammetrics.tables.names import ColumnIndex, folded
from streammetrics.tables.samples import columns_in, first_values
from streammetrics.wrappers.profile import MOST_COLUMNS, Profile

_PERIOD_NAME = re.compile("year|quarter|month|week|day|date|dt|ds|hour")
ONLY_IN_REFERENCE = "only in the reference"

_DESCRIBED = Kind.NUMERIC, Kind.CATEGORICAL
_MOST_LISTED = 40


class _Table:
    def __init__(self, path: Path, files: list[DataFile], options: Namespace) -> None:
        self.path, self._files, self._options = path, files, options
        self._reading = ReadOptions(options.encoding, options.quotes)
        self._reading.check()
        self.names = _named(options) or columns_in(files, options.by or [], self._reading)
        values: dict[str, set[str | None]] = {}
        for name, value in (pair for file in files for pair in file.partition):
            values.setdefault(folded(name), set()).add(value)
        # Partitions such as `split=test` and `day=7` only say which rows these are.
        self.folder_names = {n for n in values if len(values[n]) == 1 or _PERIOD_NAME.fullmatch(n)}

    def kinds(self, names: Sequence[str]) -> dict[str, Kind]:
        categorical, kinds = ColumnIndex(self._options.categorical or []), {}
        for name, values in first_values(self._files, names, self._reading).items():
            if name in categorical:
                kinds[name] = Kind.CATEGORICAL
            else:
                kinds[name] = (named_kind if self._options.column else kind_of)(name, values)
        return kinds

    def sample(self, kinds: Mapping[str, Kind]) -> Sample:
        options = self._options
        profile = Profile(
            numeric=[name for name, kind in kinds.items() if kind is Kind.NUMERIC],
            categorical=[name for name, kind in kinds.items() if kind is Kind.CATEGORICAL],
        )
        missing_group = options.missing_group if options.by else None
        wanted = request(profile, y_pred=None, group=options.by, missing_group=missing_group)
        pieces = pieces_of(self._files, wanted)
        scored, with_rows = score_pieces(pieces, wanted, self._reading, jobs=options.jobs)
        warn_of_copies(with_rows, scored.findings, "ignore this warning")
        return Sample(Results(scored.reported()), _members)


class _State:
    folder_names: frozenset[str] = frozenset()

    def __init__(self, path: Path, options: Namespace) -> None:
        self.path, self._options = path, options
        state, provenance, _, _ = read_state(path)
        find(str(path), state, Distribution, Categories)  # which refuses any other
        self._results, self._scored_columns = Results(state), provenance.scored_columns
        self._members = _members(self._results.overall.accumulator)
        self._own_names = {name: name for name in self._members}
        names = options.column or self._scored_columns.get("pred", [])
        if len(names) == len(self._members) == 1 and not has_layer(state, Profile):
            self._own_names = dict(zip(names, self._members, strict=True))  # It has no name.
        self.names = list(self._own_names)

    def kinds(self, names: Sequence[str]) -> dict[str, Kind]:
        categorical = ColumnIndex(self._options.categorical or [])
        members = {name: self._members[self._own_name(name)] for name in names}
        are_numeric = {name: isinstance(own, Distribution) for name, own in members.items()}
        for name in (name for name in names if are_numeric[name] and name in categorical):
            raise SettingError(f"{self.path} has {name!r} as numbers. Save it again as categories.")
        return {
            name: Kind.NUMERIC if own else Kind.CATEGORICAL for name, own in are_numeric.items()
        }

    def sample(self, kinds: Mapping[str, Kind]) -> Sample:
        for name, kind in self.kinds(list(kinds)).items():
            if kind is not kinds[name]:
                raise SettingError(
                    f"{self.path} has {name!r} as {kind}, but the reference as {kinds[name]}. "
                    "Save both with the same --categorical."
                )
        by, stored = self._options.by, self._scored_columns.get("by")
        if by and (self._results.grouped is None or folded(stored or by) != folded(by)):
            raise SettingError(f"{self.path} was not saved with this --by. Leave it out.")
        own_names = {name: self._own_name(name) for name in kinds}

        def chosen(ungrouped: Any) -> dict[str, Any]:
            members = _members(ungrouped)
            return {
                n: members.get(own) or self._members[own].empty() for n, own in own_names.items()
            }

        return Sample(self._results, chosen)

    def _own_name(self, name: str) -> str:
        return self._own_names[self.names[ColumnIndex(self.names).find(name, f"{self.path}: ")]]


def read_samples(options: Namespace) -> tuple[Sample, Sample, dict[str, str]]:
    """The reference, the current rows, and why each other column is left out."""
    if options.reference == options.current == STDIN:
        raise SettingError("- stands for stdin, which can be read only once. Name it once.")
    with ExitStack() as stack:
        reference, current = (
            _State(path, options)
            if is_state(path)
            else _Table(path, stack.enter_context(data_files(list_files([path]))), options)
            for path in (options.reference, options.current)
        )
        names, left_out = _chosen(reference, current, options)
        if len(names) > MOST_COLUMNS:
            raise LimitError(f"There are over {MOST_COLUMNS:,} columns. Name some with --column.")
        kinds = reference.kinds(names)
        left_out = {
            name: str(own) for name, own in kinds.items() if own not in _DESCRIBED
        } | left_out
        if not (kinds := {name: kind for name, kind in kinds.items() if kind in _DESCRIBED}):
            reasons = [f"{name!r} ({why})" for name, why in left_out.items()][:_MOST_LISTED]
            raise InputError(
                f"{reference.path} and {current.path} share no column to test. Left out: "
                f"{', '.join(reasons) or 'none'}. Name the columns with --column."
            )
        return reference.sample(kinds), current.sample(kinds), left_out


def _named(options: Namespace) -> list[str]:
    """All the columns, if --column says which."""
    named = [*options.column, *(options.categorical or [])] if options.column else []
    return list({folded(name): name for name in named}.values())


def _chosen(
    reference: _Table | _State, current: _Table | _State, options: Namespace
) -> tuple[list[str], dict[str, str]]:
    if options.column:
        return _named(options), {}
    before, now = ColumnIndex(reference.names), ColumnIndex(current.names)
    keys, asked_for = ColumnIndex(options.by or []), ColumnIndex(options.categorical or [])
    for name in options.categorical or ():
        before.find(name, f"{reference.path}: ")
        now.find(name, f"{current.path}: ")
    left_out = {name: ONLY_IN_REFERENCE for name in reference.names if name not in now}
    left_out |= {name: "not in the reference" for name in current.names if name not in before}
    for name in reference.names:
        if folded(name) in reference.folder_names | current.folder_names and name not in asked_for:
            left_out[name] = "a folder's name"
    names = [name for name in reference.names if name not in left_out and name not in keys]
    return names, {name: why for name, why in left_out.items() if name not in keys}


def _members(ungrouped: Any) -> dict[str, Any]:
    """Each sample by its column, or else by its output, model or metric."""
    found = [
        own for own in readings(ungrouped) if isinstance(own.metric, Distribution | Categories)
    ]
    is_one_metric = len({own.path["metric"] for own in found}) == 1
    paths = ((is_one_metric and own.without("metric").path) or own.path for own in found)
    names = (" ".join(map(str, path.values())) for path in paths)
    return dict(zip(names, (own.metric for own in found), strict=True))

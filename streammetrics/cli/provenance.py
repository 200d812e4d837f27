"""What a saved state was scored on, so that `merge` can tell states that do not belong together."""

import hashlib
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec

from streammetrics.errors import InputWarning, MergeError, StateError
from streammetrics.states.stored import parse
from streammetrics.tables.models import copies_of_baseline, named_like_baseline
from streammetrics.tables.names import folded
from streammetrics.values.period_names import key_parts, period_starts
from streammetrics.watch.tally import Counts
from streammetrics.wrappers.grouped import grouped_view

Fingerprints = list[tuple[str, str]]  # each with a name for messages
Columns = dict[str, list[str]]  # by option, such as "pred"


class _Watched(msgspec.Struct):
    """The part of a `watch` checkpoint's progress that bears on its results."""

    watch: int
    flags: dict[str, str]  # each as `ascii` writes it
    counts: Counts

    def weight_columns(self) -> Columns:
        given = {name: self.flags.get(name, "None") for name in ("weight", "weight_kind")}
        return {name.replace("_", "-"): [own[1:-1]] for name, own in given.items() if own != "None"}


@dataclass
class Provenance:
    """Two states that share one of `inputs` count rows twice. With `related_inputs`, they may."""

    inputs: Fingerprints = field(default_factory=list)
    related_inputs: Fingerprints = field(default_factory=list)
    scored_columns: Columns = field(default_factory=dict)
    copies_of_baseline: list[str] = field(default_factory=list)  # models, which pass no gate
    cautions: list[str] = field(default_factory=list)  # from the monitors that were merged
    watched_period: str = ""  # of a history's entry that `watch` stored

    @classmethod
    def of_state(cls, state: Any, metadata: Mapping[str, Any]) -> Self:
        inputs = parse(metadata.get("inputs", []), Fingerprints)
        try:
            related = parse(metadata.get("related_inputs", []), Fingerprints)
            columns = parse(metadata.get("scored_columns", {}), Columns)
            copies = parse(metadata.get("copies_of_baseline", []), list[str])
            cautions = parse(metadata.get("cautions", []), list[str])
        except StateError:  # A program's own metadata may use these names too.
            related, columns, copies, cautions = [], {}, [], []
        # An earlier release did not note the copies, but its columns show them.
        named_alike = named_like_baseline(state, columns.get("pred", []))
        copies = copies or copies_of_baseline(state, named_alike)
        if not inputs and not related and state.count:
            # A state saved from Python names no files, so its own content stands for them.
            related = [(hashlib.sha256(state.to_bytes()).hexdigest(), "the same saved state")]
        with suppress(msgspec.ValidationError):
            watched = msgspec.convert(metadata.get("offset"), _Watched)
            columns, cautions = watched.weight_columns(), watched.counts.cautions()
        return cls(inputs, related, columns, copies, cautions)

    @classmethod
    def of_entry(cls, metadata: Mapping[str, Any]) -> Self:
        """Unlike a state's metadata, an entry's never comes from a user's program."""
        provenance: Self = parse(metadata, cls)
        return provenance

    def metadata(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value or name == "inputs"}


class MergeChecks:
    """Compares each state's provenance with that of the states before it."""

    def __init__(self, allow_duplicates: bool, ignore_columns: bool) -> None:
        self.merged = Provenance()
        self._allow_duplicates, self._ignore_columns = allow_duplicates, ignore_columns
        self._states: dict[str, Path | str] = {}  # by the fingerprints that each covers
        self._related_states: dict[str, Path | str] = {}
        self._holders: dict[tuple[str, ...], Path] = {}  # by period and group
        self._first_with_columns: Path | str | None = None
        self._warned: set[str] = set()

    def add(self, state: Path | str, provenance: Provenance) -> None:
        """`state` is its file, or the words that name it."""
        if not self._allow_duplicates:
            self._check_duplicates(state, provenance)
        if provenance.scored_columns and not self._first_with_columns:
            self._first_with_columns, self.merged.scored_columns = state, provenance.scored_columns
        elif not self._ignore_columns:
            self._check_columns(state, provenance.scored_columns)
        self.merged.inputs += provenance.inputs
        self.merged.related_inputs += provenance.related_inputs
        self.merged.cautions += provenance.cautions
        copies = self.merged.copies_of_baseline
        copies += [model for model in provenance.copies_of_baseline if model not in copies]

    def add_periods(self, path: Path, state: Any) -> None:
        """A period that two states hold for one group may be a day and its correction."""
        groups = [] if self._allow_duplicates else list(grouped_view(state) or ())
        for group in groups if period_starts({key_parts(own)[0] for own in groups}) else ():
            keys = tuple(map(str, key_parts(group)))
            if (earlier := self._holders.setdefault(keys, path)) is not path:
                self._warn_once(
                    "periods",
                    f"{earlier} and {path} both hold the period {keys[0]}, and both count. If one "
                    "corrects the other, store each with --history and the same --as, so that it "
                    "replaces the earlier one. If they are shards, pass --allow-duplicates.",
                )

    def _check_duplicates(self, state: Path | str, provenance: Provenance) -> None:
        itself = state.resolve() if isinstance(state, Path) else state
        inputs = dict(provenance.inputs) or {str(itself): "the same rows"}
        related = dict(provenance.related_inputs)
        for fingerprint, name in inputs.items():
            if earlier := self._states.get(fingerprint):
                raise MergeError(
                    f"{earlier} and {state} both cover {name}, which would be counted twice. "
                    "Leave one out, or pass --allow-duplicates."
                )
        for fingerprint, name in related.items():
            if earlier := self._related_states.get(fingerprint):
                self._warn_once(
                    "duplicates",
                    f"{earlier} and {state} both cover {name}, which is counted twice. "
                    "Leave one out or, if both should count, pass --allow-duplicates.",
                )
        self._states |= dict.fromkeys(inputs, state)
        self._related_states |= dict.fromkeys(related, state)

    def _check_columns(self, state: Path | str, columns: Columns) -> None:
        for option, names in columns.items():
            earlier = self.merged.scored_columns.get(option, names)
            if _comparable(option, names) != _comparable(option, earlier):
                self._warn_once(
                    option,
                    f"{self._first_with_columns} was scored with {_as_typed(option, earlier)}, but "
                    f"{state} with {_as_typed(option, names)}, so the result mixes different "
                    "columns. Give every eval the same options or, if only the names differ, "
                    "pass --ignore-columns.",
                )

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            warnings.warn(message, InputWarning, stacklevel=1)


def _comparable(option: str, names: list[str]) -> list[str]:
    """References may come in any order. Class scores and group keys may not."""
    return sorted(map(folded, names)) if option == "true" else list(map(folded, names))


def _as_typed(option: str, names: list[str]) -> str:
    return " ".join(f"--{option} {name}" for name in names) or f"no --{option}"

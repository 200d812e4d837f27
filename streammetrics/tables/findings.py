"""Probable mistakes in a table, gathered from all batches and workers and reported once."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

from streammetrics.errors import InputError, InputWarning, StreamMetricsWarning, warn
from streammetrics.values.scalars import quote


@dataclass
class ClassNames:
    """The keys in dicts of class scores, and the labels that at least one of them should be."""

    place: str = ""
    keys: set[Any] = field(default_factory=set)
    labels: set[Any] = field(default_factory=set)

    def merge(self, other: Self) -> None:
        self.place = self.place or other.place
        self.keys |= other.keys
        self.labels |= other.labels

    def mismatch(self) -> str | None:
        # As text, because keys and labels that differ only in type get an error of their own.
        keys, labels = set(map(str, self.keys)), set(map(str, self.labels))
        if not (keys and labels and keys.isdisjoint(labels)):
            return None
        return (
            f"{self.place} holds dicts with the keys {quote(sorted(keys))}, but the labels are "
            f"{quote(sorted(labels))}. A dict must map labels to their scores. Key it by label, "
            "or put the score in a column of its own."
        )

    def can_never_match(self) -> bool:
        """Whether the labels are numbers and the keys are words."""
        return all(map(_is_integer, self.labels)) and not any(map(_is_integer, self.keys))


@dataclass
class Findings:
    """The first warning of each kind. Rows anywhere in the table can rule a kind out."""

    # By the argument that holds the dicts, since each model has keys of its own.
    class_names: dict[str, ClassNames] = field(default_factory=lambda: defaultdict(ClassNames))
    named_like_baseline: list[str] = field(default_factory=list)  # models
    _warnings: dict[Hashable, StreamMetricsWarning] = field(default_factory=dict)
    _errors: dict[Hashable, str] = field(default_factory=dict)
    _ruled_out: set[Hashable] = field(default_factory=set)

    def warn(self, kind: Hashable, message: str) -> None:
        self._warnings.setdefault(kind, InputWarning(message))

    def refuse(self, kind: Hashable, message: str) -> None:
        """An error that waits for the end of the table, since later rows may rule it out."""
        self._errors.setdefault(kind, message)

    def rule_out(self, kind: Hashable) -> None:
        self._ruled_out.add(kind)

    def is_open(self, kind: Hashable) -> bool:
        """Whether a warning of this kind is neither noted nor ruled out yet."""
        return kind not in self._warnings and kind not in self._ruled_out

    def message(self, kind: Hashable) -> str | None:
        return str(self._warnings[kind]) if kind in self._warnings else None

    def merge(self, other: Self) -> None:
        for argument, names in other.class_names.items():
            self.class_names[argument].merge(names)
        self.named_like_baseline = other.named_like_baseline
        for kind, warning in other._warnings.items():
            self._warnings.setdefault(kind, warning)
        self._errors = other._errors | self._errors
        self._ruled_out |= other._ruled_out

    @contextmanager
    def recording_warnings(self) -> Iterator[None]:
        """Keeps the metrics' warnings, which nobody would see in a worker process.

        This changes process-wide settings, so only one thread may be inside it at a time.
        """
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", StreamMetricsWarning)
            yield
        for record in caught:
            if isinstance(record.message, StreamMetricsWarning):
                # One from a user's own metric has no cause, but comes from one line.
                kind = record.message.cause or (record.filename, record.lineno)
                self._warnings.setdefault(kind, record.message)
            else:
                warnings.showwarning(
                    record.message, record.category, record.filename, record.lineno
                )

    def raise_errors(self) -> None:
        for kind, message in self._errors.items():
            if kind not in self._ruled_out:
                raise InputError(message)

    def report(self) -> None:
        """Issues the warnings, once all rows have been seen."""
        self.raise_errors()
        for names in self.class_names.values():
            if mismatch := names.mismatch():
                if names.can_never_match():
                    raise InputError(mismatch)
                self.warn("class names", mismatch)
        for kind, warning in self._warnings.items():
            if kind not in self._ruled_out:
                warn(warning)


def _is_integer(label: object) -> bool:
    return str(label).removeprefix("-").isdigit()

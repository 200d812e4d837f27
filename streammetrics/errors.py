"""Everything that the library raises or warns with."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import Self


class Remedy(StrEnum):
    """Advice in an error's message that a caller, such as the command line, may word otherwise."""

    OMIT_MISSING = 'To leave such rows out, set nan_policy="omit" on the metric.'
    SAME_SETTINGS = "Make every shard with empty() from one template."
    MORE_GROUPS = "If so many are meant, raise max_groups."


class StreamMetricsError(ValueError):
    """Base of every error, and a `ValueError`. The accumulator that raised one is unchanged."""

    remedy: Remedy | None = None

    def reworded(self, message: str) -> Self:
        """An error of the same class and remedy, with another message."""
        error = type(self)(message)
        error.remedy = self.remedy
        return error


class SettingError(StreamMetricsError):
    """A metric or a wrapper was given a setting that it cannot work with."""


class NoIntervalError(SettingError, AttributeError):
    """A metric has no `interval()` of its own."""


class InputError(StreamMetricsError):
    """Rows were refused, and none of them was added.

    If one value is at fault, the attributes `argument` and `row` say where it is. Otherwise they
    may be None. `problem` is the message without them.

    >>> from streammetrics import MAE
    >>> try:
    ...     MAE().update([1, 2], [1, None])
    ... except InputError as error:
    ...     print(error.argument, error.row)
    y_pred 1
    """

    lengths: tuple[int, int] | None = None  # the argument's and the batch's, where they differ

    def __init__(self, problem: str, argument: str | None = None, row: int | None = None) -> None:
        super().__init__(problem, argument, row)
        self.problem = problem
        self.argument = argument
        self.row = row

    @classmethod
    def missing(cls, argument: str, row: int | None = None) -> Self:
        error = cls(f"is missing or NaN. {Remedy.OMIT_MISSING}", argument, row)
        error.remedy = Remedy.OMIT_MISSING
        return error

    @classmethod
    def wrong_length(cls, argument: str | None, length: int, rows: int, *, first: str) -> Self:
        """`first` names the argument that has set the number of rows."""
        error = cls(
            f"has length {length}, but {first} has {rows}. Pass one for each row.", argument
        )
        error.lengths = length, rows
        return error

    def at(self, row: int | None) -> Self:
        """The same error in another row."""
        error = type(self)(self.problem, self.argument, row)
        error.remedy, error.lengths = self.remedy, self.lengths
        return error

    def about(self, place: str) -> Self:
        """The same error, for a place within its row."""
        error = type(self)(f"{place} {self.problem}", self.argument, self.row)
        error.remedy = self.remedy
        return error

    def __str__(self) -> str:
        if self.argument is None:
            return self.problem
        index = "" if self.row is None else f"[{self.row}]"
        return f"{self.argument}{index} {self.problem}"


class MergeError(StreamMetricsError):
    """Accumulators differ in class or settings, or hold rows that do not go together."""

    @classmethod
    def different_settings(cls, problem: str) -> Self:
        error = cls(f"{problem} {Remedy.SAME_SETTINGS}")
        error.remedy = Remedy.SAME_SETTINGS
        return error


class LimitError(StreamMetricsError):
    """A call would pass one of the documented limits, such as `max_groups`."""


class StateError(StreamMetricsError):
    """Stored state is damaged, impossible, or from a newer release."""


class MissingExtraError(StreamMetricsError, ImportError):
    """An optional dependency is not installed. This is also an `ImportError`."""


class StreamMetricsWarning(UserWarning):
    """Base of every warning, and a `UserWarning`."""

    cause: str | None = None  # the same for warnings that differ only in their rows and values


class InputWarning(StreamMetricsWarning):
    """Rows were taken as given, but are probably not what was meant."""


class IntervalWarning(StreamMetricsWarning):
    """A confidence interval is known to cover the true value less often than it says."""


class WeightWarning(IntervalWarning):
    """An interval or a test reads weights as numbers of rows, though they may be none."""


class ResolutionWarning(StreamMetricsWarning):
    """A result's `bounds()` are wide, since many scores share a bin. `cuts=` narrows them."""


_NOTED: ContextVar[list[str] | None] = ContextVar("noted", default=None)


@contextmanager
def noting_warnings(messages: list[str]) -> Iterator[None]:
    """This thread's warnings are issued as usual, and are also added to `messages`."""
    token = _NOTED.set(messages)
    try:
        yield
    finally:
        _NOTED.reset(token)


def warn(warning: StreamMetricsWarning, cause: str | None = None) -> None:
    """Warn at the caller's line, however deep in the library this is."""
    warning.cause = cause or warning.cause or str(warning)
    if (noted := _NOTED.get()) is not None:
        noted.append(str(warning))
    frame, level = sys._getframe(), 1  # noqa: SLF001
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("streammetrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)

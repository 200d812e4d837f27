"""Everything that the library raises or warns with."""


class StreamMetricsError(ValueError):
    """Base of every error. The accumulator that raised one is unchanged."""


class SettingError(StreamMetricsError):
    """A metric or a wrapper was given a setting that it cannot work with."""


class InputError(StreamMetricsError):
    """Rows were refused.

    Where one value is at fault, `argument` and `row` locate it and `problem` is the message
    without them, so that a caller can name the place in its own terms.
    """

    def __init__(self, problem: str, argument: str | None = None, row: int | None = None) -> None:
        super().__init__(problem, argument, row)
        self.problem = problem
        self.argument = argument
        self.row = row

    def __str__(self) -> str:
        if self.argument is None:
            return self.problem
        index = "" if self.row is None else f"[{self.row}]"
        return f"{self.argument}{index} {self.problem}"


class MergeError(StreamMetricsError):
    """Accumulators differ in class or settings, or hold rows that do not go together."""


class LimitError(StreamMetricsError):
    """A documented limit would be passed."""


class StateError(StreamMetricsError):
    """Stored state is damaged, impossible, or from a newer release."""


class MissingExtraError(StreamMetricsError, ImportError):
    """An optional dependency is not installed."""


class StreamMetricsWarning(UserWarning):
    """Base of every warning."""


class InputWarning(StreamMetricsWarning):
    """Rows were taken as given, but are probably not what was meant."""


class ResolutionWarning(StreamMetricsWarning):
    """A score histogram is too coarse to give a tight result."""

"""Reading a metric whose weights were doubled: amounts are scaled back."""

from dataclasses import dataclass
from typing import Any, NoReturn

from streammetrics.core.readings import Reading
from streammetrics.errors import SettingError
from streammetrics.tree.leave_one_out import share_of_rows

NO_INTERVAL = (
    "Fading has no interval() of its own, since faded weights are no counts of rows. "
    "Use Jackknife(Fading(...))."
)


@dataclass(frozen=True)
class FadedMetric:
    """A metric inside `Fading`, as a `Reading` shows it."""

    plain: Any  # Its count is true, but its weights are too large until multiplied by `scale`.
    scale: float
    share: float  # how much a row still counts, on average

    @property
    def count(self) -> int:
        return int(self.plain.count)

    def result(self) -> Any:
        return rescaled(self.plain.result(), self.scale)

    def details(self) -> Any:
        return rescaled(Reading({}, self.plain).details(), self.scale)

    def bounds(self) -> Any:
        return Reading({}, self.plain).bounds()

    def interval(self, confidence: float = 0.95) -> NoReturn:
        raise SettingError(NO_INTERVAL)

    def _shares_of_rows(self, label: Any) -> dict[Any, float]:
        return {None: self.share * share_of_rows(self.plain, label)}

    def empty(self) -> Any:
        return self.plain.empty()


def rescaled(answer: Any, scale: float) -> Any:
    """A result or its details, with every amount of rows or words multiplied."""
    if isinstance(answer, dict):
        return {key: rescaled(value, scale) for key, value in answer.items()}
    return answer._scaled(scale) if hasattr(answer, "_scaled") else answer

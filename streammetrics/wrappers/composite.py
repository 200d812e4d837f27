"""Questions that an accumulator passes on to the metrics inside it."""

from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.metrics.intervals import check_confidence


class Composite(Accumulator):
    """Answers are nested as the result is. A `Collection` leaves out members that have none."""

    def bounds(self) -> Any:
        """The `bounds()` of the ranking metrics inside."""
        return self._ask("bounds")

    def interval(self, confidence: float = 0.95) -> Any:
        """The `(low, high)` confidence intervals of the metrics inside."""
        return self._ask("interval", check_confidence(confidence))

    def details(self) -> Any:
        """The `details()` of the metrics inside."""
        return self._ask("details")

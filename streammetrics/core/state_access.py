"""A metric's statistics, for the packages that read several metrics together."""

from typing import TypeVar

from streammetrics.core.metric import Metric
from streammetrics.states._state import State

StateT = TypeVar("StateT", bound=State)


def state_of(metric: Metric, kind: type[StateT]) -> StateT:
    """The metric's state of this class, which must not be changed."""
    return next(state for state in metric._states if isinstance(state, kind))

"""What an accumulator is made of, for the packages that feed it or report on it.

These are functions, since a method's name could clash with a setting of a user's own metric.
"""

from collections.abc import Container, Iterator
from typing import Any, TypeVar

from streammetrics.core._core import Plan, StateSet
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.readings import Reading
from streammetrics.errors import InputError, InputWarning, warn
from streammetrics.forms.form import Form
from streammetrics.forms.outputs import Cells
from streammetrics.states._state import State

StateT = TypeVar("StateT", bound=State)


def form_of(accumulator: Accumulator) -> Form:
    """What one row is."""
    return accumulator._form


def state_of(metric: StateSet, kind: type[StateT]) -> StateT:
    """A metric's state of this class, which must not be changed."""
    return next(state for state in metric._states if isinstance(state, kind))


def denominators_of(metric: Any, label: Any) -> dict[str, float]:
    """By name, the totals by which a metric may divide, if its result is a ratio of sums."""
    return metric._denominators(label) if hasattr(metric, "_denominators") else {}


def layers_of(accumulator: Accumulator) -> list[Any]:
    """The accumulator, then the templates inside it."""
    return list(accumulator._layers())


def warn_if_bypassed(metric: Accumulator) -> None:
    """Wrappers and collections feed a metric's states directly, and never call its methods."""
    for cls in type(metric).__mro__:
        own = vars(cls).keys() & {"update", "revert"}
        if own and not cls.__module__.startswith("streammetrics."):
            warn(
                InputWarning(
                    f"{cls.__name__} overrides {max(own)}(), which a wrapper or a Collection never "
                    "calls. Change the rows before you pass them, or subclass MeanMetric."
                )
            )
            return


def has_layer(accumulator: Accumulator, kind: Any) -> bool:
    return any(isinstance(layer, kind) for layer in accumulator._layers())


def keywords_of(accumulator: Accumulator) -> frozenset[str]:
    """The extra keywords that `update` takes, over all layers."""
    return frozenset(layer._keyword for layer in accumulator._layers() if layer._keyword)


def has_window(accumulator: Accumulator) -> bool:
    """Whether rows leave by themselves, and so cannot be reverted."""
    return any(layer._is_window for layer in accumulator._layers())


def depends_on_order(accumulator: Accumulator, keywords: Container[str]) -> bool:
    """Whether the order matters of rows that come with these keywords."""
    return any(layer._depends_on_order(keywords) for layer in accumulator._layers())


def depends_on_sharding(accumulator: Accumulator, keywords: Container[str]) -> bool:
    """Whether it matters in which shard such a row comes."""
    return any(layer._depends_on_sharding(keywords) for layer in accumulator._layers())


def readings(accumulator: Accumulator) -> Iterator[Reading]:
    """Each metric inside, for each group, with the rows that count towards its result."""
    return accumulator._readings()


def plain_members(accumulator: Accumulator) -> list[Any]:
    """The metrics of the innermost template, without their wrappers."""
    return [reading.plain for reading in readings(layers_of(accumulator)[-1])]


def version_of(accumulator: Accumulator) -> tuple[Any, ...]:
    """It stays the same only while the accumulator does."""
    part = accumulator._part
    return id(part), part._changes, part  # The part is kept so that its id is not used again.


def plan_update(
    wrapper: Any, y_true: Any, y_pred: Any, weight: Any, keys: dict[str, Any], sign: int = 1
) -> Plan:
    """A wrapper's `update`, not yet made, so that it can be committed with other changes.

    With a `sign` of -1 it takes rows out, which in a window must not have left it.
    """
    try:
        plan: Plan = wrapper._plan_update(y_true, y_pred, weight, keys, sign)
    except InputError as error:
        wrapper._intake.reword(error)
        raise
    return plan


def plan_merge(accumulator: Accumulator, other: Any) -> Plan:
    """The same for `merge`, with one that has the same settings."""
    return accumulator._plan_merge_with(other)


def check_rows(wrapper: Any, y_true: Any, y_pred: Any, *, beside_its_rows: bool) -> None:
    """Raise if a wrapper would refuse these values, whatever their keywords."""
    guard, batch = wrapper._merge_guard(), wrapper._intake.read(y_true, y_pred, None)
    guard.checker._check(batch)
    if isinstance(batch.origin, Cells):  # Each output's states see their cells only now.
        guard.checker._prepare(batch)
    if beside_its_rows:
        guard.totals._check(batch)

"""Several metrics over the same rows, sharing whatever statistics they have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Self

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.core.structure import warn_if_bypassed
from streammetrics.errors import MergeError
from streammetrics.forms.form import Form
from streammetrics.forms.shaped import ShapedForm
from streammetrics.states._state import State
from streammetrics.states.computed.formula_sums import TermSums
from streammetrics.states.labels.kinds import LabelKinds
from streammetrics.states.stored import parse
from streammetrics.tree.composite import Composite
from streammetrics.values.scalars import UnusableValueError, is_scalar, plain_scalar

MOST_MEMBERS = 1000


class Members(dict[str, Metric]):
    """Empty metrics by name, and which of the collection's states each one reads."""

    def __init__(self, templates: Mapping[str, Metric]) -> None:
        super().__init__(templates)
        distinct = {_key(state): state for metric in self.values() for state in metric._states}
        self.states = sorted(distinct.values(), key=_order)
        position = {_key(state): index for index, state in enumerate(self.states)}
        self.positions = {
            name: [position[_key(state)] for state in metric._states]
            for name, metric in self.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({name: metric.empty() for name, metric in self.items()},)


def _key(state: State) -> tuple[object, ...]:
    return type(state), *state.parameters


def _order(state: State) -> int:
    """Other states trust the kinds of label, and a tree's guard follows the first states."""
    return 0 if isinstance(state, LabelKinds) else 1 if isinstance(state, TermSums) else 2


def _kind_of_form(forms: Sequence[Form]) -> type[Form] | None:
    """The one that reads rows for all, if any. A `SumMetric` of text can join text metrics."""
    kinds = {type(form) for form in forms}
    if ShapedForm in kinds:
        kinds = {type(form) for form in forms if not (type(form) is Form and form.is_text)}
    return kinds.pop() if len(kinds) == 1 else None


def _takes_strings(form: Form) -> bool:
    if isinstance(form, ShapedForm):
        return form.kinds[1] == "text"
    return form.is_text or (form.truth == "label" and form.prediction in ("label", "cluster"))


def _members(metrics: Any) -> Members:
    if is_scalar(metrics) and not isinstance(metrics, Mapping):
        raise UnusableValueError("but it must be a list or a dict of metrics.")
    listed = list(
        islice(metrics.values() if isinstance(metrics, Mapping) else metrics, MOST_MEMBERS + 1)
    )
    if not 1 <= len(listed) <= MOST_MEMBERS:
        raise UnusableValueError(f"but it must hold from 1 to {MOST_MEMBERS:,} metrics.")
    for metric in listed:
        if not isinstance(metric, Metric):
            raise UnusableValueError(
                "but a Collection holds only plain metrics, such as F1(). "
                "Put wrappers around the Collection."
            )
        if metric.count or metric.skipped:
            raise UnusableValueError("but members must be empty. Pass metric.empty().")
        warn_if_bypassed(metric)
    forms = [metric._form for metric in listed]
    if any(form.is_text for form in forms) and not all(map(_takes_strings, forms)):
        raise UnusableValueError(
            "which mixes text metrics with metrics of numbers. Make two collections, or two runs."
        )
    if _kind_of_form(forms) is None:
        raise UnusableValueError(
            "whose metrics take rows of different shapes. Make two collections, or two runs."
        )
    names = list(metrics) if isinstance(metrics, Mapping) else [metric.name for metric in listed]
    if not all(isinstance(name, str) and plain_scalar(name) for name in names):
        raise UnusableValueError("but names must be strings, and not empty.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UnusableValueError(
            f"which has the name {repeated[0]!r} twice. Pass a dict to name each metric yourself."
        )
    return Members({str(name): metric.empty() for name, metric in zip(names, listed, strict=True)})


class Collection(Leaf, Composite, name="collection"):
    """Several metrics updated as one. Those that need the same statistics share them.

    A row with a missing value is omitted only if every member has `nan_policy="omit"`.

    >>> from streammetrics import MAE, RMSE
    >>> Collection([MAE(), RMSE()]).update([3, 5], [2, 12]).result()
    {'mae': 4.0, 'rmse': 5.0}
    """

    metrics: Sequence[Metric] | Mapping[str, Metric] = setting(_members, kw_only=False)

    @property
    def _members(self) -> Members:
        members: Members = self._settings["metrics"]
        return members

    def result(self) -> dict[str, Any]:
        """Each member's result, by name."""
        return {name: member.result() for name, member in self._views().items()}

    def __getitem__(self, name: str) -> Any:
        """A copy of one member, with its rows."""
        return self._views()[name].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def _views(self) -> dict[str, Metric]:
        """The members, reading this collection's states. Made when first read, to save memory."""
        tally, views = vars(self).get("_kept_views", (None, {}))
        if tally is not self._tally:
            views = {
                name: template._over(self._select(self._members.positions[name]))
                for name, template in self._members.items()
            }
            for view in views.values():
                view._unaveraged = self._unaveraged
            self._kept_views = self._tally, views
        return dict(views)

    def _nests_by(self) -> str:
        return "metric"

    def _make_form(self) -> Form:
        forms = [metric._form for metric in self._members.values()]
        return (_kind_of_form(forms) or Form).shared_by(forms)

    def _make_states(self) -> tuple[State, ...]:
        return tuple(state.empty() for state in self._members.states)

    def _readings(self) -> Iterator[Reading]:
        return (Reading({"metric": name}, member) for name, member in self._views().items())

    def _check_same(self, other: object) -> None:
        if not isinstance(other, Collection):
            super()._check_same(other)
        elif list(self) != list(other):
            raise MergeError.different_settings(
                f"Cannot merge a Collection of {list(other)} into one of {list(self)}."
            )
        elif self._members is not other._members:
            for name, template in self._members.items():
                template._check_same(other._members[name])

    def _stored_settings(self) -> dict[str, Any]:
        return {"metrics": [(name, metric._identity()) for name, metric in self._members.items()]}

    @classmethod
    def _from_stored(cls, settings: dict[str, Any], build: Callable[[Any], Accumulator]) -> Self:
        stored = parse(settings.pop("metrics", None), list[tuple[str, Any]])[: MOST_MEMBERS + 1]
        members: dict[str, Any] = {name: build(identity) for name, identity in stored}
        return cls(members, **settings)

"""A description of a table's columns, to test them for drift."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from streammetrics.core.checks import at_most, whole
from streammetrics.core.leaf import Leaf
from streammetrics.core.metric import Metric
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.features import FeatureForm
from streammetrics.forms.form import Form
from streammetrics.metrics.values import Categories, Distribution
from streammetrics.states._state import State
from streammetrics.states.scores.histograms import MOST_BINS
from streammetrics.tree.composite import Composite
from streammetrics.tree.output_states import ColumnStates, recipe_of
from streammetrics.values.scalars import UnusableValueError, is_scalar, plain_scalar

MOST_COLUMNS = 10_000


@cache
def _kinds(max_bins: int) -> tuple[Metric, Metric]:
    return Distribution(max_bins=max_bins, nan_policy="omit"), Categories(nan_policy="omit")


def _column_names(given: Any) -> tuple[str, ...]:
    if is_scalar(given) or isinstance(given, set | frozenset):
        raise UnusableValueError('but it must be a list of names, such as ["age", "income"].')
    names = at_most(MOST_COLUMNS, given, "columns")
    if not all(isinstance(name, str) and plain_scalar(name) for name in names):
        raise UnusableValueError("but names must be strings, and not empty.")
    return tuple(map(str, names))


class Profile(Leaf, Composite, name="streammetrics.profile"):
    """A `Distribution` of each `numeric` column and the `Categories` of each `categorical` one.

    `update` takes a table, or a dict for one row, and passes over its other columns. A missing
    value counts as `skipped` in its column, and so does an infinite one. Categories are kept as
    text. `drift` of two profiles gives `{column: Drift}`.

    >>> profile = Profile(numeric=["age"], categorical=["plan"])
    >>> _ = profile.update({"age": [30, 50, None], "plan": ["free", "pro", "free"]})
    >>> _ = profile.update({"age": 70, "plan": "free"})
    >>> profile["age"].result().mean, profile["age"].skipped, profile.result()["plan"]
    (50.0, 1, {'free': 0.75, 'pro': 0.25})
    """

    numeric: Sequence[str] = setting(_column_names, default=())
    categorical: Sequence[str] = setting(_column_names, default=())
    max_bins: int = setting(whole(8, MOST_BINS), default=8192, added=True)

    def result(self) -> dict[str, Any]:
        """Each column's result, by name."""
        return {name: view.result() for name, view in self._views().items()}

    def __getitem__(self, column: str) -> Any:
        """A copy of one column's accumulator."""
        return self._views()[column].copy()

    def __iter__(self) -> Iterator[str]:
        return iter((*self.numeric, *self.categorical))

    def _check_settings(self) -> None:
        names = list(self)
        if not 0 < len(set(names)) == len(names):
            raise SettingError("numeric and categorical must name some columns, and none twice.")

    def _nests_by(self) -> str:
        return "metric"  # Columns take the place of a collection's members.

    def _make_form(self) -> Form:
        numeric, categorical = tuple(self.numeric), tuple(self.categorical)
        return FeatureForm(
            "none", "number", omits_missing=True, numeric=numeric, categorical=categorical
        )

    def _make_states(self) -> tuple[State, ...]:
        return tuple(
            ColumnStates(tuple(map(recipe_of, kind._states)), names, True)
            for kind, names in zip(
                _kinds(self.max_bins), (self.numeric, self.categorical), strict=True
            )
        )

    def _views(self) -> dict[str, Metric]:
        return {
            name: kind._over(states.parts.get(name) or states.blank())
            for kind, states in zip(_kinds(self.max_bins), self._states, strict=True)
            for name in states.parameters[1]
        }

    def _readings(self) -> Iterator[Reading]:
        return (Reading({"metric": name}, view) for name, view in self._views().items())

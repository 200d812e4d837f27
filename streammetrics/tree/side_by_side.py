"""One metric's statistics for each of several models, in one leaf of a tree."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, cast

from streammetrics.core._core import Part, StateSet
from streammetrics.core.accumulator import Accumulator
from streammetrics.core.leaf import Leaf, load_statistics
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.forms.form import Form
from streammetrics.forms.models import ModelsForm
from streammetrics.states._state import State
from streammetrics.states.stored import parse, require
from streammetrics.tree._tree import ByModel, Split
from streammetrics.tree.output_states import recipe_of
from streammetrics.tree.templated import Templated, template
from streammetrics.values.scalars import UnusableValueError, is_scalar, plain_scalar

MOST_MODELS = 100


def model_names(values: Any) -> tuple[str, ...]:
    if is_scalar(values) or isinstance(values, set | frozenset):
        raise UnusableValueError('but it must be a list of names, such as ["old", "new"].')
    names = tuple(islice(values, MOST_MODELS + 1))
    if not all(isinstance(name, str) and plain_scalar(name) for name in names):
        raise UnusableValueError("but names must be strings, and not empty.")
    if not 2 <= len(set(names)) == len(names) <= MOST_MODELS:
        raise UnusableValueError(f"but it must name from 2 to {MOST_MODELS} models, none twice.")
    return tuple(map(str, names))


def leaf_template(value: object) -> Accumulator:
    inner = template(value)
    if not isinstance(inner, Leaf) or isinstance(inner, SideBySide):
        raise UnusableValueError(
            "but it must be a metric or a Collection. Put groups and time windows around the "
            "Comparison."
        )
    return inner


class ModelStates(ByModel):
    __slots__ = ()

    def dump(self) -> object:
        return [[state.dump() for state in part._states] for part in self.parts.values()]

    def load(self, data: object) -> None:
        stored = parse(data, list[list[Any]])
        require(len(stored) == len(self.parts), "a model is missing")
        for part, dumped in zip(self.parts.values(), stored, strict=True):
            load_statistics(part._states, dumped)


class SideBySide(Leaf, Templated):
    """What a `Comparison` keeps in each bucket."""

    metric: Any = setting(leaf_template, kw_only=False)
    models: Any = setting(model_names, kw_only=False)

    def result(self) -> dict[str, Any]:
        views = views_by_model(self, self.metric, self.models)
        return {model: view.result() for model, view in views.items()}

    def _readings(self) -> Iterator[Reading]:
        return readings_by_model(self, self.metric, self.models)

    def _nests_by(self) -> str:
        return "model"

    def _make_form(self) -> Form:
        form = self.metric._form
        return ModelsForm.like(form, models=self.models, of_one_model=form)

    def _make_states(self) -> tuple[State, ...]:
        return (ModelStates(tuple(map(recipe_of, self.metric._states)), self.models),)


def views_by_model(part: Part, metric: Accumulator, models: Iterable[str]) -> dict[str, Any]:
    """`metric` over each model's share of a part. They must not be changed."""
    return {model: metric._over(_of_model(part, model, metric._part)) for model in models}


def readings_by_model(part: Part, metric: Accumulator, models: Iterable[str]) -> Iterator[Reading]:
    for model, view in views_by_model(part, metric, models).items():
        for reading in view._readings():
            yield reading._replace(path={"model": model} | reading.path)


def _of_model(part: Part, model: str, like: Any) -> Part:
    if isinstance(part, StateSet):
        return cast(Part, part._states[0].parts[model])
    assert isinstance(part, Split)  # A fairness metric has a leaf for each group.
    inner = {place: _of_model(each, model, like.axis.blank) for place, each in part.parts.items()}
    split: Split = like.with_parts(inner)
    split.set_counters(part.counters)
    return split

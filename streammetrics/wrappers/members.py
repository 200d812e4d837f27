"""The metrics or columns inside an accumulator without groups, and its state with fewer of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from streammetrics.core import envelope
from streammetrics.tree.bucketed import Bucketed
from streammetrics.tree.output_states import ColumnStates, OutputStates, recipe_of
from streammetrics.tree.side_by_side import ModelStates
from streammetrics.tree.templated import Templated
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.profile import Profile

Narrowing: TypeAlias = Callable[[Any], Any]  # of stored data, as in docs/state-format.md


def identity_of(template: Any) -> bytes:
    """Equal for equal classes and settings."""
    return envelope.encode(template._identity())


def without_buckets(template: Any) -> Any:
    return template.settings["metric"] if isinstance(template, Bucketed) else template


def members_of(template: Any) -> dict[str, Any]:
    """By name, a template without buckets that has that member alone."""
    template = without_buckets(template)
    if isinstance(template, Templated):
        inner = members_of(template._template)
        return {name: _around(template, own) for name, own in inner.items()}
    if isinstance(template, Profile):
        numeric = {
            name: Profile(numeric=[name], max_bins=template.max_bins) for name in template.numeric
        }
        return numeric | {name: Profile(categorical=[name]) for name in template.categorical}
    return (
        dict(template._members) if isinstance(template, Collection) else {template.name: template}
    )


def with_members(template: Any, members: Mapping[str, Any]) -> Any:
    """A template of the same form, with some of its members, which may have other names."""
    if isinstance(template, Bucketed):
        return _around(template, with_members(without_buckets(template), members))
    if isinstance(template, Templated):
        inner = {name: own.metric for name, own in members.items()}
        return _around(template, with_members(template._template, inner))
    if isinstance(template, Profile):
        return Profile(
            numeric=[name for name, own in members.items() if own.numeric],
            categorical=[name for name, own in members.items() if own.categorical],
            max_bins=template.max_bins,
        )
    return Collection(members) if isinstance(template, Collection) else template


def narrowing(source: Any, target: Any) -> Callable[[Any], list[Any]]:
    """Turns data of `source` into data of `target`, whose members it has, in pieces to merge.

    `target` has the same buckets and models, or else none, and then stands for the first model.
    """
    if identity_of(source) == identity_of(target):
        return lambda data: [data]
    if not isinstance(source, Bucketed):
        of_leaf = _of_leaf(source._states, target._states)
        return lambda data: [of_leaf(data)]
    if isinstance(target, Bucketed):
        of_bucket = _of_leaf(source._part.axis.blank._states, target._part.axis.blank._states)
        return lambda data: [(data[0], [(at, of_bucket(own)) for at, own in data[1]])]
    of_model = _of_leaf(without_buckets(source)._states, target._states)
    if isinstance(source, Comparison):
        return lambda data: [of_model((tally, models[0])) for _, (tally, (models,)) in data[1]]
    return lambda data: [of_model(own) for _, own in data[1]]


def _around(wrapper: Any, metric: Any) -> Any:
    return type(wrapper)(**wrapper.settings | {"metric": metric})


def _of_leaf(source: Sequence[Any], target: Sequence[Any]) -> Narrowing:
    of_statistics = _of_statistics(source, target)
    return lambda data: (data[0], of_statistics(data[1]))


def _of_statistics(source: Sequence[Any], target: Sequence[Any]) -> Narrowing:
    """States that hold other states have the same position in both."""
    positions = {repr(recipe_of(state)): at for at, state in enumerate(source)}  # NaN != NaN
    steps = [
        (at, _of_nested(source[at], state))
        if isinstance(state, OutputStates | ModelStates)
        else (positions[repr(recipe_of(state))], None)
        for at, state in enumerate(target)
    ]
    return lambda data: [narrow(data[at]) if narrow else data[at] for at, narrow in steps]


def _of_nested(source: Any, target: Any) -> Narrowing:
    if isinstance(target, ColumnStates):
        names = set(target.parameters[1])
        return lambda data: [(name, own) for name, own in data if name in names]
    states = source.blank()._states, target.blank()._states
    if isinstance(target, ModelStates):
        of_model = _of_statistics(*states)
        return lambda data: list(map(of_model, data))
    of_output = _of_leaf(*states)
    return lambda data: [(output, of_output(own)) for output, own in data]

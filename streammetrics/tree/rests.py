"""A metric without each bucket of its rows, which is subtracted and then added again."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from streammetrics.core._core import Part, StateSet, absorb, add_states, subtract_states
from streammetrics.core.metric import Metric
from streammetrics.metrics.ranking import RankingScore
from streammetrics.states.scores.histograms import Histogram
from streammetrics.tree._tree import ByModel, Split, count_of


class Rest(NamedTuple):
    """One metric without one bucket."""

    rows: int = 0
    result: Any = None
    share_up_to_quantile: float = math.nan
    trial_weights: dict[Any, float] | None = None
    rates: Sequence[dict[Any, float]] = ()  # that a gap compares
    bucket: int = -1


def without_each(whole: Part, parts: Sequence[Part]) -> Iterator[Part]:
    """A copy of the whole, which is changed after each step.

    Panes and groups stay when they lose their rows, so that every window ends at the same time.
    """
    absorb(rest := whole._blank(), whole)
    for part in parts:
        _for_leaves(subtract_states, rest, part)
        yield rest
        _for_leaves(add_states, rest, part)


def own_states(metric: Any, whole: Part, buckets: Sequence[Any]) -> list[StateSet] | None:
    """A plain metric's states in each bucket that has rows. None unless it reads `whole`'s own."""
    if not (isinstance(metric, Metric) and isinstance(whole, StateSet)):
        return None
    position = {id(state): index for index, state in enumerate(_states_in(whole))}
    if not all(id(state) in position for state in metric._states):
        return None
    positions = [position[id(state)] for state in metric._states]
    return [
        bucket._holding(_states_in(bucket))._select(positions)
        for bucket in buckets
        if count_of(bucket)
    ]


def rests_of_plain(
    metric: Metric, buckets: list[StateSet], rest_of: Callable[[Any], Rest]
) -> list[Rest]:
    if _reads_one_ranking(metric):
        return list(_rests_of_ranking(metric, buckets))
    rests, view = [], metric._over(metric)
    view._unaveraged = metric._unaveraged
    for rest in without_each(metric, buckets):
        view._bind(rest)
        rests.append(rest_of(view))
    return rests


def _reads_one_ranking(metric: Metric) -> bool:
    if not isinstance(metric, RankingScore) or type(metric).result is not RankingScore.result:
        return False
    return metric._reads_only_the_ranking and isinstance(metric._states[1], Histogram)


def _rests_of_ranking(metric: Any, buckets: list[StateSet]) -> Iterator[Rest]:
    """These share one sorting of the scores, which takes most of a result's time."""
    rankings = metric._states[1].rankings_without(bucket._states[1] for bucket in buckets)
    for bucket, ranking in zip(buckets, rankings, strict=True):
        sides = {"negative": ranking.negatives.sum(), "positive": ranking.positives.sum()}
        value = metric._estimate(ranking).value if any(sides.values()) else math.nan
        yield Rest(metric.count - count_of(bucket), value, trial_weights=sides)


def _states_in(part: StateSet) -> tuple[Any, ...]:
    states = part._states
    if not (states and isinstance(states[0], ByModel)):
        return states
    return tuple(state for of_model in states[0].parts.values() for state in of_model._states)


def _for_leaves(change: Callable[[Any, Any], None], whole: Any, part: Part) -> None:
    if not isinstance(part, Split):
        change(whole, part)
        return
    for place in part.parts.keys() & whole.parts.keys():  # The others have expired.
        _for_leaves(change, whole.parts[place], part.parts[place])

"""How a result moves when one bucket of rows is left out, and how many rows it rests on."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.core._core import Part
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Interval, Reading, as_answer, by_label, has_weights
from streammetrics.errors import IntervalWarning, SettingError, warn
from streammetrics.metrics.gaps import GapUncertainty
from streammetrics.metrics.intervals import Shifts, Uncertainty, jackknife
from streammetrics.metrics.quantiles import ErrorQuantile, QuantileUncertainty
from streammetrics.tree._tree import count_of
from streammetrics.tree.rests import Rest, own_states, rests_of_plain, without_each

_MADE_OF_QUANTILES = (
    "This result is made of quantiles, which hardly move when a bucket is left out, so its "
    "interval is too narrow. For each output's own interval, set average=None."
)


class LeftOut(NamedTuple):
    """One number, and the same without each bucket that holds some of its rows."""

    value: float
    bounds: Interval
    sizes: Array
    without: Array
    result_range: Interval
    rows: int
    trials: float  # the rows that can move it, such as the positives for recall
    rows_per_key: float
    quantile: QuantileUncertainty | None
    keyed_buckets: Array | None  # those of `sizes`, if keys chose them

    def shifts(self, value: float, without: Array) -> Shifts | None:
        if self.keyed_buckets is None:
            return None
        return Shifts(self.keyed_buckets, (value - without) * np.sqrt(1 - self.sizes / self.rows))


class LeaveOneOut:
    """The readings of all buckets together and, once one is asked for, without each bucket.

    `rests` gives the part without each bucket, where the buckets cannot be subtracted.
    """

    def __init__(
        self,
        whole: Part,
        parts: Mapping[int, Part],
        readings_of: Callable[[Part], Iterator[Reading]],
        rests: Iterable[Part] | None = None,
        *,
        buckets: int,
        unkeyed_rows: int,
    ) -> None:
        self.readings, self._readings_of = list(readings_of(whole)), readings_of
        self._whole, self._given_rests = whole, rests
        self._places = sorted(parts) if rests is None else range(buckets)
        self._parts = [parts[place] for place in sorted(parts)]
        self._buckets, self._unkeyed_rows = buckets, unkeyed_rows
        self._known: dict[tuple[Any, ...], list[Rest]] = {}

    def _rests_of(self, reading: Reading) -> list[Rest]:
        """Without each bucket that holds some of its rows."""
        if (path := _key(reading)) in self._known:
            return self._known[path]
        if (own := own_states(reading.metric, self._whole, self._parts)) is not None:
            rests = rests_of_plain(reading.metric, own, _rest_maker(reading))
            filled = compress(self._places, map(count_of, self._parts))
            self._known[path] = [
                rest._replace(bucket=at) for at, rest in zip(filled, rests, strict=True)
            ]
        else:
            self._known |= self._rests_of_all()
        return self._known[path]

    def _rests_of_all(self) -> dict[tuple[Any, ...], list[Rest]]:
        """For metrics that are put together anew from each rest, such as those of a window."""
        makers = {_key(each): (each.metric.count, _rest_maker(each)) for each in self.readings}
        found: dict[tuple[Any, ...], list[Rest]] = {path: [] for path in makers}
        parts = self._given_rests or without_each(self._whole, self._parts)
        for bucket, part in zip(self._places, parts, strict=True):
            metrics = {_key(each): each.metric for each in self._readings_of(part)}
            for path, (rows, rest_of) in makers.items():
                rest = rest_of(metrics[path]) if path in metrics else Rest()
                found[path] += [rest._replace(bucket=bucket)] if rest.rows != rows else []
        return found

    def numbers(self, reading: Reading, share: float) -> dict[Any, LeftOut]:
        """By label, or under None. `share` is how much a row counts, if they fade."""
        metric, result = reading.metric, reading.metric.result()
        if not isinstance(result, float | dict):
            raise SettingError(
                f"{reading.plain.empty()!r} has no interval, since it is not a number."
            )
        if isinstance(reading.plain, ErrorQuantile) and not _quantile(reading):
            warn(IntervalWarning(_MADE_OF_QUANTILES))
        rows, rests = metric.count, self._rests_of(reading)
        sizes = np.array([rows - rest.rows for rest in rests], np.float64)
        results, bounds = [by_label(rest.result) for rest in rests], _bounds(reading)
        # Fading makes weights uneven too, and `share` has allowed for that already.
        most_trials = self._weighted_trials(metric, rests) / (share or 1)
        return {
            label: LeftOut(
                value,
                bounds.get(label, (value, value)),
                sizes,
                np.array([own.get(label) for own in results], np.float64),
                reading.plain.result_range,
                rows,
                min(rows * share * share_of_rows(metric, label), most_trials),
                self._rows_per_key(sizes),
                self._of_quantile(reading, sizes, rests),
                np.array([rest.bucket for rest in rests]) if self._unkeyed_rows < rows else None,
            )
            for label, value in by_label(result).items()
        }

    def uncertainty(self, reading: Reading, share: float = 1.0) -> Any:
        numbers = self.numbers(reading, share)
        by_name = {label: self._uncertainty(each) for label, each in numbers.items()}
        if rates := _compared_rates(reading.metric):
            return self._of_gap(by_name[None], numbers[None], rates, self._rests_of(reading))
        return as_answer(by_name)

    def _of_gap(
        self, of_gap: Any, gap: LeftOut, rates: Sequence[dict[Any, float]], rests: list[Rest]
    ) -> GapUncertainty:
        def of_rate(kind: int, group: Any, rate: float) -> Any:
            others = [rest.rates[kind].get(group) if rest.rates else None for rest in rests]
            without = np.array(others, np.float64)
            return self._uncertainty(gap._replace(value=rate, bounds=(rate, rate), without=without))

        each = [[of_rate(kind, *item) for item in own.items()] for kind, own in enumerate(rates)]
        return GapUncertainty(of_gap, each)

    def _uncertainty(self, number: LeftOut) -> Uncertainty | QuantileUncertainty:
        if number.quantile is not None:
            return number.quantile
        error, freedom, bias = jackknife(
            number.value, number.sizes, number.without, abs(number.value)
        )
        # Rows that share a key may be alike, so only the buckets are known to be independent.
        shifts = number.shifts(number.value, number.without)
        trials = min(number.trials, len(number.sizes) if shifts else math.inf)
        return Uncertainty(number.bounds, error, freedom, number.result_range, trials, bias, shifts)

    def _of_quantile(
        self, reading: Reading, sizes: Array, rests: list[Rest]
    ) -> QuantileUncertainty | None:
        """Keys and weights make rows worth less, by as much as the share below it varies more."""
        if (metric := _quantile(reading)) is None:
            return None
        quantiles, rows = metric._quantiles(), float(metric._tally.rows)
        if rows and (self._unkeyed_rows < metric.count or has_weights(metric)):
            below = quantiles.share_up_to(metric.result())
            without = np.array([rest.share_up_to_quantile for rest in rests])
            error = jackknife(below, sizes, without, 1).error
            worth = below * (1 - below) / error**2 if error > 0 else len(sizes)
            rows = max(min(rows, worth), 1)
        return QuantileUncertainty(quantiles, metric.q, round(rows), metric.result_range[0])

    def _weighted_trials(self, metric: Any, rests: list[Rest]) -> float:
        """Weights hide how few rows a kind has, but few rows spread unevenly over buckets."""
        trials = math.inf
        for kind, total in _trial_weights(metric).items():
            others = [(rest.trial_weights or {}).get(kind, 0.0) for rest in rests]
            if total and (of_one_row := self._dispersion(total - np.array(others))) > 0:
                trials = min(trials, total / of_one_row)
        return trials

    def _rows_per_key(self, sizes: Array) -> float:
        """Keys are not kept, but the buckets' sizes vary that many times more than single rows'."""
        spread, by_chance = self._dispersion(sizes), 1 + 6 * math.sqrt(2 / (self._buckets - 1))
        return spread if spread > by_chance else 1.0

    def _dispersion(self, amounts: Array) -> float:
        """The variance of the buckets' amounts over their mean. Buckets not listed have none."""
        if not (total := float(amounts.sum())):
            return 0.0
        return (self._buckets * float((amounts**2).sum()) / total - total) / (self._buckets - 1)


def _rest_maker(reading: Reading) -> Callable[[Any], Rest]:
    """Notes what this reading's interval needs of the same metric with fewer rows."""
    if whole := _quantile(reading):
        value = whole.result()
        return lambda own: Rest(
            own.count, own.result(), Reading({}, own).plain._quantiles().share_up_to(value)
        )
    if _trial_weights(reading.metric):
        return lambda own: Rest(own.count, own.result(), trial_weights=_trial_weights(own))
    if _compared_rates(reading.metric):
        return lambda own: Rest(own.count, own.result(), rates=_compared_rates(own))
    return lambda own: Rest(own.count, own.result())


def share_of_rows(metric: Any, label: Any) -> float:
    """The share that can move a result. It is all of them, unless the metric knows better.

    A metric's `_shares_of_rows(label)` has a share for each kind of row that its result needs,
    such as positives and negatives. The rarest counts.
    """
    if not (rows := metric._tally.rows if isinstance(metric, Leaf) else metric.count):
        return 0.0
    shares = metric._shares_of_rows(label) if hasattr(metric, "_shares_of_rows") else {}
    return float(min([1.0, *shares.values()]) * rows / metric.count)


def _trial_weights(metric: Any) -> dict[Any, float]:
    """By kind of row, if the rows have weights and the result is one number."""
    if not (isinstance(metric, Leaf) and has_weights(metric)):
        return {}
    shares_of = getattr(metric, "_shares_of_rows", None)
    shares = shares_of(None) if shares_of and metric.settings.get("average", "binary") else {}
    return {kind: share * metric._tally.weight for kind, share in (shares or {None: 1.0}).items()}


def _compared_rates(metric: Any) -> Sequence[dict[Any, float]]:
    return metric._compared_rates() if hasattr(metric, "_compared_rates") else ()


def _quantile(reading: Reading) -> ErrorQuantile | None:
    """The quantile that the reading gives as it is, and not as a term of a mean."""
    plain = reading.plain
    is_whole = isinstance(plain, ErrorQuantile) and plain.count >= reading.metric.count
    return plain if is_whole and type(plain).result is ErrorQuantile.result else None


def _key(reading: Reading) -> tuple[Any, ...]:
    return tuple(reading.path.values())


def _bounds(reading: Reading) -> dict[Any, Interval]:
    try:
        return by_label(reading.bounds())
    except SettingError:
        return {}

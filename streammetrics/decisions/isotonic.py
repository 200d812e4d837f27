"""Isotonic regression, by pooling adjacent violators."""

import numpy as np

from streammetrics.arrays.adapters import Array


def rising_rates(hits: Array, weights: Array) -> Array:
    """The rates that never fall and are closest to `hits / weights`, in weighted squares."""
    pools: list[tuple[float, float, int]] = []
    for hit, weight in zip(hits.tolist(), weights.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] / pools[-1][1] >= hit / weight:
            earlier_hit, earlier_weight, earlier_size = pools.pop()
            hit, weight, size = hit + earlier_hit, weight + earlier_weight, size + earlier_size
        pools.append((hit, weight, size))
    return np.array([hit / weight for hit, weight, size in pools for _ in range(size)])

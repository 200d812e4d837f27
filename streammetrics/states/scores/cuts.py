"""Scores that keep a histogram cell of their own, and log-odds as probabilities and back."""

import functools
import itertools
import math
import struct
import sys
from collections.abc import Callable

import numpy as np

from streammetrics.arrays.adapters import Array


def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds)) if log_odds > -709 else math.exp(log_odds)


def lowest_float(condition: Callable[[float], bool]) -> float:
    """The lowest float that meets a condition which all higher ones meet too; failing that, inf."""

    def number(rank: int) -> float:
        (size,) = struct.unpack("<d", struct.pack("<q", abs(rank)))
        return math.copysign(size, rank)

    high = 0x7FF << 52  # the bits of infinity
    low = -high
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if condition(number(middle)) else (middle + 1, high)
    return number(low)


@functools.lru_cache
def log_odds_reaching(probability: float) -> float:
    """The lowest log-odds whose sigmoid is at least this."""
    return lowest_float(lambda log_odds: sigmoid(log_odds) >= probability)


@functools.lru_cache
def pack_cuts(cuts: tuple[float, ...], from_logits: bool) -> bytes:
    """The ascending ranges of scores that each count as one cut, as `Bins` takes them."""
    if from_logits:  # Infinite log-odds have cells of their own anyway.
        ranges = [_log_odds_of(cut) for cut in cuts if 0 < cut < 1]
    else:
        ranges = [(cut, cut) for cut in cuts]
    # A model that computes in float32 gives a default score of 0.3 as 0.30000001192...
    with np.errstate(over="ignore"):
        narrowed = [float(np.float32(low / 2 + high / 2)) + 0.0 for low, high in ranges]
    if from_logits:
        narrowed += [score for cut in cuts if 0 < cut < 1 for score in _float32_log_odds(cut)]
    apart: list[tuple[float, float]] = []
    for low, high in sorted(
        ranges + [(score, score) for score in narrowed if math.isfinite(score)]
    ):
        if apart and low <= apart[-1][1]:
            apart[-1] = apart[-1][0], max(apart[-1][1], high)
        else:
            apart.append((low, high))
    return np.array(apart, np.float64).tobytes()


def cut_edges(packed: bytes) -> Array:
    return np.frombuffer(packed, np.float64)[::2]


def _float32_log_odds(probability: float) -> list[float]:
    """What the usual formulas give in float32, with a logarithm that is up to two steps off."""
    p, one = np.float32(probability), np.float32(1)
    if not 0 < p < 1:
        return []
    log_of_ratio = _steps_around(math.log(p / (one - p)), 2)
    logs = itertools.product(_steps_around(math.log(p), 1), _steps_around(math.log1p(-p), 1))
    return [float(score) + 0.0 for score in [*log_of_ratio, *(a - b for a, b in logs)]]


def _steps_around(number: float, steps: int) -> Array:
    nearest = np.float32(number)
    return np.asarray(
        nearest + np.arange(-steps, steps + 1, dtype=np.float32) * np.spacing(nearest)
    )


def _log_odds_of(probability: float) -> tuple[float, float]:
    """The log-odds that give this probability, up to the rounding of a sigmoid."""
    middle = math.log(probability) - math.log1p(-probability)
    reach = min(4 * sys.float_info.epsilon * (abs(middle) + 1 / (1 - probability)), 1e-6)
    return middle - reach, middle + reach

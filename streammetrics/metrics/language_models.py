"""Metrics of what a language model's log holds: its tokens' probabilities, and sampled attempts."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streammetrics.metrics.custom import SumMetric
from streammetrics.settings import setting, whole

_ROUNDING = 1e-4  # A server's float32 may put a certain token a little above 0.


class LogProbPerplexity(SumMetric, name="streammetrics.log_prob_perplexity"):
    """Perplexity over all tokens, from each row's list of their natural log-probabilities.

    >>> LogProbPerplexity().update([[-1, -2, -0.5], [-3]]).result()
    5.0784...
    """

    truth = None
    prediction = "list"
    higher_is_better = False
    result_range = (1, math.inf)

    def terms(self, values: list[NDArray[np.float64]]) -> dict[str, Any]:
        self.require(
            [tokens.max(initial=0) <= _ROUNDING for tokens in values],
            "but a log-probability cannot be above 0. Negate losses, and take the log of "
            "probabilities.",
        )
        return {
            "log_probability": [math.fsum(tokens.tolist()) for tokens in values],
            "tokens": [len(tokens) for tokens in values],
        }

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(np.exp(-sums["log_probability"] / sums["tokens"]))


class PassAtK(SumMetric, name="streammetrics.pass_at_k"):
    """The chance that one of `k` attempts solves a problem, from a list of 0/1 outcomes for each.

    It is the unbiased estimate of Chen et al. (2021), which uses all of a problem's attempts.

    >>> PassAtK(2).update([[1, 0, 0, 0], [0, 0, 0, 0]]).result()
    0.25
    """

    truth = None
    prediction = "list"
    higher_is_better = True
    result_range = (0, 1)

    k: int = setting(whole(1), kw_only=False)

    def terms(self, values: list[NDArray[np.float64]]) -> dict[str, Any]:
        self.require(
            [((outcomes == 0) | (outcomes == 1)).all() for outcomes in values],
            "but an outcome is 0 or 1. Turn scores into passes and failures first.",
        )
        self.require(
            [len(outcomes) >= self.k for outcomes in values],
            f"but pass@{self.k} needs at least {self.k} outcomes for each problem. Lower k. If a "
            "table has a row for each attempt, name the problem's column with query= (--query).",
        )
        return {"passed": [self._chance(len(own), int(own.sum())) for own in values]}

    def score(self, sums: dict[str, Any], weight: float) -> float:
        return float(sums["passed"] / weight)

    def _chance(self, attempts: int, passes: int) -> float:
        draws = math.comb(attempts, self.k)
        return (draws - math.comb(attempts - passes, self.k)) / draws

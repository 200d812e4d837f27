"""Advice on ready-made scores, masks and forecasts."""

import math

import numpy as np
from sklearn import metrics as sk

import streammetrics as sm
from tests.helpers import close
from tests.remedies.cases import Case, each, on

SOLD, FORECAST = np.array([0, 2, 5.0]), np.array([1, -3, 4.0])
CLIPPED = FORECAST.clip(0.1)
PERPLEXITY, POISSON = sm.LogProbPerplexity(), sm.TweedieDeviance(1)

CASES = [
    Case("set low= and high=", on(sm.MeanScore(), [2, 5]), on(sm.MeanScore(1, 5), [2, 5]), 3.5),
    Case("Negate losses", on(PERPLEXITY, [1, 3]), on(PERPLEXITY, [-1, -3]), math.exp(2)),
    Case("take the log", on(PERPLEXITY, [0.25]), on(PERPLEXITY, np.log([0.25])), 4),
    Case("Lower k", on(sm.PassAtK(5), [1, 0, 0, 0]), on(sm.PassAtK(2), [1, 0, 0, 0]), 0.5),
    Case(
        "Apply a threshold",
        on(sm.Dice(0), [1, 0], [0.9, 0.6]),
        on(sm.Dice(0), [1, 0], np.array([0.9, 0.6]) > 0.5),
        2 / 3,
    ),
    Case(
        "lower end first",
        on(sm.IntervalScore(0.2), 5, (4, 2)),
        on(sm.IntervalScore(0.2), 5, (2, 4)),
        12,
    ),
    Case(
        "Clip them",
        on(POISSON, SOLD, FORECAST),
        on(POISSON, SOLD, CLIPPED),
        sk.mean_poisson_deviance(SOLD, CLIPPED),
    ),
    Case(
        "Use a lower power",
        on(sm.TweedieDeviance(2), SOLD, CLIPPED),
        on(sm.TweedieDeviance(1.5), SOLD, CLIPPED),
        sk.mean_tweedie_deviance(SOLD, CLIPPED, power=1.5),
    ),
    Case(
        "Use power=0",
        on(POISSON, FORECAST, CLIPPED),
        on(sm.TweedieDeviance(0), FORECAST, CLIPPED),
        sk.mean_squared_error(FORECAST, CLIPPED),
    ),
]


@each(CASES)
def test_advice(case):
    assert case.follow() == close(case.expected)

"""Metrics as a user would write them, one for each kind of row."""

import math

import numpy as np

import streammetrics as sm
from streammetrics.settings import number, setting


class AbsoluteError(sm.SumMetric):
    higher_is_better = False

    def terms(self, y_true, y_pred):
        return {"error": abs(y_true - y_pred)}

    def score(self, sums, weight):
        return sums["error"] / weight


class MissedCost(sm.SumMetric, name="missed_cost"):
    """The share of the cost of all frauds that was let through."""

    truth = "vector"  # whether it is fraud, and its cost
    higher_is_better = False
    result_range = (0, 1)

    threshold: float = setting(number(0, 1), default=0.5)

    def terms(self, y_true, y_pred):
        is_fraud, cost = y_true.T
        self.require(cost >= 0, "but a cost cannot be negative. Leave refunds out.", "y_true")
        return {"all": is_fraud * cost, "missed": is_fraud * cost * (y_pred < self.threshold)}

    def score(self, sums, weight):
        return sums["missed"] / sums["all"]


class Words(sm.SumMetric):
    truth = None
    prediction = "text"

    def terms(self, values):
        return {"words": [len(text.split()) for text in values]}

    def score(self, sums, weight):
        return sums["words"] / weight


class LengthRatio(sm.SumMetric):
    truth = prediction = "text"

    def terms(self, y_true, y_pred):
        return {"meant": list(map(len, y_true)), "said": list(map(len, y_pred))}

    def score(self, sums, weight):
        return sums["said"] / sums["meant"]


class SameKeys(sm.SumMetric):
    truth = prediction = "object"

    def terms(self, y_true, y_pred):
        return {"same": [set(a) == set(b) for a, b in zip(y_true, y_pred, strict=True)]}

    def score(self, sums, weight):
        return sums["same"] / weight


class Centre(sm.SumMetric):
    truth = None
    prediction = "vector"

    def terms(self, values):
        return {"place": values}

    def score(self, sums, weight):
        return sums["place"] / weight


class Longest(sm.SumMetric):
    truth = None
    prediction = "list"

    def terms(self, values):
        return {"most": [own.max(initial=0) for own in values]}

    def score(self, sums, weight):
        return {"mean": sums["most"] / weight, "total": sums["most"]}


class Bias(sm.SumMetric):
    def terms(self, y_true, y_pred):
        return {"error": y_pred - y_true, "square": np.square(y_pred - y_true)}

    def score(self, sums, weight):
        return sums["error"] / weight

    def standard_error(self, sums, weight):
        return math.sqrt((sums["square"] / weight - (sums["error"] / weight) ** 2) / (weight - 1))

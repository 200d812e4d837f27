import numpy as np
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.testing import check_accumulator
from tests.helpers import close


class PoissonDeviance(sm.MeanMetric):
    scale: float = 2.0

    def term(self, y_true, y_pred):
        return self.scale * (y_true * np.log(y_true / y_pred) - y_true + y_pred)


class Informedness(sm.ConfusionMetric, name="informedness"):
    def score(self, tp, fp, fn, tn):
        return tp / (tp + fn) + tn / (tn + fp) - 1


@pytest.mark.parametrize(
    "metric",
    [
        PoissonDeviance(),
        Informedness(average="macro"),
        sm.TimeWindow(sm.Grouped(Informedness()), 3, 1),
        sm.Rolling(PoissonDeviance(scale=1), 7),
        sm.Collection({"a": PoissonDeviance(), "b": PoissonDeviance(scale=1), "c": sm.MAE()}),
    ],
    ids=repr,
)
def test_laws(metric):
    check_accumulator(metric)


def test_values():
    y, p, weights = np.random.default_rng(0).lognormal(size=(3, 2000))
    expected = sk.mean_poisson_deviance(y, p, sample_weight=weights)
    assert PoissonDeviance().update(y, p, weights).result() == close(expected)
    expected = sk.balanced_accuracy_score(y > 1, y + p > 2, adjusted=True)
    assert Informedness().update(y > 1, y + p > 2).result() == close(expected)


def test_names_and_settings():
    assert (PoissonDeviance().name, Informedness().name) == ("poisson_deviance", "informedness")
    with pytest.raises(sm.MergeError, match="scale=1"):
        PoissonDeviance().merge(PoissonDeviance(scale=1))
    with pytest.raises(sm.SettingError, match="scale"):
        PoissonDeviance(scale=np.log)


def test_bad_rows_are_named():
    with pytest.raises(sm.InputError, match=r"y_pred\[2\] is 0, .* not finite"):
        PoissonDeviance().update([1, 1, 1], [0, 1, 0], [0, 1, 1])
    with pytest.raises(sm.InputError, match="not one number"):
        PoissonDeviance().update("a", 1)


@pytest.mark.parametrize("function", [np.ma.log, np.emath.sqrt])
def test_masked_and_complex_terms_are_refused(function):
    class Undefined(sm.MeanMetric):
        def term(self, y_true, y_pred):
            return function(y_pred)

    with pytest.raises(sm.InputError, match=r"y_pred\[1\] is -5"):
        Undefined().update([0, 0], [1, -5])


def test_mistakes_in_a_definition_are_caught():
    class Averaged(sm.MeanMetric):
        def term(self, y_true, y_pred):
            return np.mean(y_true - y_pred)

    class Centred(sm.MeanMetric):
        def term(self, y_true, y_pred):
            return abs(y_pred - y_true.mean())

    with pytest.raises(sm.SettingError, match="one number for each row"):
        Averaged().update([1, 2], [1, 2])
    with pytest.raises(AssertionError, match="order and batching"):
        check_accumulator(Centred())
    with pytest.raises(TypeError, match="annotated class attribute"):
        type("WithInit", (sm.MeanMetric,), {"__init__": lambda self: None})
    with pytest.raises(TypeError, match="taken"):
        type("Impostor", (sm.MeanMetric,), {}, name="mae")

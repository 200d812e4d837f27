"""Profiles of named columns, against pandas. The laws are checked with every other class's."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import streammetrics as sm
from tests.helpers import close

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "age": np.where(RANDOM.random(500) < 0.1, np.nan, RANDOM.integers(18, 80, 500)),
        "plan": RANDOM.choice(["free", "pro", None], 500),
        "income": RANDOM.lognormal(10, 1, 500),
        "shop": RANDOM.choice(["a", "b"], 500),
    }
)
PROFILE = sm.Profile(numeric=["age", "income"], categorical=["plan"])
WHOLE = PROFILE.empty().update(ROWS)


def test_each_column_is_described_and_its_missing_values_counted():
    assert WHOLE["age"].result().mean == close(ROWS.age.mean())
    assert WHOLE.result()["plan"] == close(ROWS.plan.value_counts(normalize=True).to_dict())
    assert {name: WHOLE[name].skipped for name in WHOLE} == ROWS[list(WHOLE)].isna().sum().to_dict()
    assert (WHOLE.count, WHOLE.skipped) == (500, 0)


def test_every_way_in_gives_the_same_state(tmp_path):
    for table in (pa.table(ROWS), pl.from_pandas(ROWS), ROWS.to_dict("list")):
        assert PROFILE.empty().update(table) == sm.evaluate(table, PROFILE) == WHOLE
    by_row = PROFILE.empty()
    for row in ROWS.to_dict("records"):
        by_row.update({name: value for name, value in row.items() if pd.notna(value)})
    ROWS.to_csv(tmp_path / "rows.csv")
    assert by_row == sm.evaluate(tmp_path / "rows.csv", PROFILE) == WHOLE


def test_drift_is_that_of_each_column_in_each_group():
    later = ROWS.assign(age=ROWS.age + 40 * (ROWS.shop == "b"))
    found = sm.drift(*(sm.evaluate(rows, PROFILE, group="shop") for rows in (ROWS, later)))
    drifted = [(shop, name) for shop, own in found.items() for name in own if own[name].drifted]
    ages = (rows.age[rows.shop == "b"] for rows in (ROWS, later))
    alone = sm.drift(*(sm.Distribution(nan_policy="omit").update(own) for own in ages))
    assert (drifted, found["b"]["age"]) == ([("b", "age")], alone)


def test_a_monitor_keeps_the_profile_of_its_predictions():
    monitor = sm.Monitor(PROFILE, length=3600, step=60, on_prediction=PROFILE)
    monitor.log_predictions(list(range(500)), ROWS.to_dict("records"), time=0)
    assert monitor.predictions().result() == {"all": WHOLE.result()}


def test_a_bad_value_names_its_column_and_row_and_changes_nothing():
    profile, rows = WHOLE.copy(), {"age": [1, "old"], "income": [1, 2], "plan": ["a", "b"]}
    with pytest.raises(sm.InputError, match=r"\[1\].*'age'.*list the column as categorical"):
        profile.update(rows)
    with pytest.raises(sm.InputError, match="must have one column 'income'"):
        profile.update(ROWS.drop(columns="income"))
    assert profile == WHOLE
    assert sm.Profile(categorical=["age"]).update(rows).result() == {"age": {"1": 0.5, "old": 0.5}}


@pytest.mark.parametrize(
    "settings", [{}, {"numeric": "age"}, {"numeric": ["a"], "categorical": ["a"]}, {"numeric": [1]}]
)
def test_columns_are_distinct_names_in_a_list(settings):
    with pytest.raises(sm.SettingError):
        sm.Profile(**settings)


def test_several_columns_of_values_are_the_outputs_of_a_multi_output():
    metric = sm.MultiOutput(sm.Distribution(nan_policy="omit"), average=None)
    found = sm.evaluate(ROWS, metric, y_pred=["age", "income"]).result()
    assert {name: own.mean for name, own in found.items()} == close(
        ROWS[["age", "income"]].mean().to_dict()
    )


def test_records_name_the_keys():
    grouped = sm.evaluate(ROWS, sm.Mean(), y_pred="income", group="shop")
    records = pd.DataFrame(grouped.records(key_names=["shop"])).set_index("shop")
    assert records.value.to_dict() == close(ROWS.groupby("shop").income.mean().to_dict())

"""A change is judged by what the accumulator holds afterwards."""

import random

import pytest

import streammetrics as sm
from tests import catalog

LATER = 10**7
WINDOWS_OUTSIDE = [
    order
    for order in catalog.ORDERS
    if {"window", "grouped"} <= set(order) and order.index("window") < order.index("grouped")
]


def capped(order, metric, max_groups):
    layers = catalog.LAYERS | {"grouped": lambda inner: sm.Grouped(inner, max_groups=max_groups)}
    for layer in reversed(order):
        metric = layers[layer](metric)
    return metric


@pytest.mark.parametrize("order", WINDOWS_OUTSIDE, ids="-".join)
def test_groups_that_a_change_evicts_do_not_count(order):
    full = capped(order, sm.MAE(), 3).update([0] * 30, [1] * 30, group=list("abc") * 10, time=0)
    later = full.empty().update(0, 5, group="d", time=LATER)
    for window in [
        full.copy().update(0, 5, group="d", time=LATER),
        full.copy().update([0, 0], [5, 1], group=["d", "e"], time=[LATER, 0]),
        full.copy().merge(later),
        later.copy().merge(full),
        later.copy().update(0, 1, group="a", time=0),
        full.empty().update([0] * 4, [1, 1, 1, 5], group=list("abcd"), time=[0, 0, 0, LATER]),
    ]:
        assert sm.from_bytes(window.to_bytes()).result() == {"d": 5}
        window.update([0, 0], [1, 1], group=["x", "y"], time=LATER)
        with pytest.raises(sm.LimitError, match="max_groups=3"):
            window.update(0, 1, group="z", time=LATER)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"y_true": "a", "y_pred": "a", "group": 1}, {"y_true": 1, "y_pred": 1, "group": 1}),
        ({"y_true": 1, "y_pred": 1, "group": "a"}, {"y_true": 1, "y_pred": 1, "group": 1}),
        ({"y_true": 1, "y_pred": 1, "group": 1, "sample_weight": 5e18},) * 2,
    ],
    ids=["kinds of label", "kinds of group", "total weight"],
)
def test_nor_does_anything_else_that_it_evicts(first, second):
    window = sm.TimeWindow(sm.Grouped(sm.Accuracy()), 60, 60).update(**first, time=0)
    with pytest.raises(sm.StreamMetricsError):
        window.update(**second, time=59)
    other = window.empty().update(**second, time=60)
    assert (
        window.copy().merge(other).result() == window.update(**second, time=60).result() == {1: 1}
    )


def test_a_monitor_takes_new_groups_after_a_pause():
    monitor = sm.Monitor(sm.Grouped(sm.MAE(), max_groups=1), 60, 60)
    for key, time in enumerate([0, LATER]):
        monitor.log_prediction(key, 1, time=time, group=key)
        monitor.log_label(key, 0)
    assert monitor.snapshot().result() == {1: 1}


@pytest.mark.parametrize("inner", [sm.F1(), sm.Rolling(sm.F1(), 2)], ids=catalog.case_id)
@pytest.mark.parametrize("order", catalog.ORDERS, ids="-".join)
@pytest.mark.thorough
def test_a_long_life_refuses_just_what_a_reloaded_copy_refuses(order, inner):
    chance, live, refusals = random.Random(0), capped(order, inner, 3), 0
    keywords, added = catalog.keywords(live), []
    for step in range(120):
        size, negative = chance.choice([1, 1, 3]), chance.choice([1, 1, 1, 1, 0, -1])
        rows = {
            "y_true": [negative] * size,
            "y_pred": [1] * size,
            "group": [chance.randrange(4) for _ in range(size)],
            "time": [5 * step - chance.randrange(50) for _ in range(size)],
            "key": [chance.randrange(9) for _ in range(size)],
        }
        rows = {name: rows[name] for name in ("y_true", "y_pred", *keywords)}
        rows = {name: column[0] for name, column in rows.items()} if size == 1 else rows
        method = chance.choice(["update", "update", "merge", "revert"])
        if method == "revert" and not any(layer._is_window for layer in live._layers()) and added:
            rows = added.pop(chance.randrange(len(added)))
        elif method == "revert":
            continue
        outcomes = []
        for state in (sm.from_bytes(live.to_bytes()), live):
            try:
                if method == "merge":
                    state.merge(state.empty().update(**rows))
                else:
                    getattr(state, method)(**rows)
                outcomes.append(state.to_bytes())
            except sm.StreamMetricsError as error:
                outcomes.append(type(error))
        assert outcomes[0] == outcomes[1]
        refusals += isinstance(outcomes[0], type)
        added += [rows] if method != "revert" and isinstance(outcomes[0], bytes) else []
    assert refusals


def test_merging_two_spellings_of_one_day_warns():
    old, new = (
        sm.Grouped(sm.MAE()).update(0, 1, group=day)
        for day in ("2024-03-31 00:00:00.000", "2024-03-31")
    )
    with pytest.warns(sm.InputWarning, match="one time spelled in two ways"):
        assert len(old.merge(new).result()) == 2


def test_a_group_that_only_an_expired_pane_holds_counts_as_new():
    buckets = sm.Jackknife(sm.TimeWindow(sm.Grouped(sm.MAE(), max_groups=1), 60, 60), 2)
    buckets.update(0, 1, group="a", time=0, key=0).update(0, 1, group="b", time=LATER, key=2)
    with pytest.raises(sm.LimitError, match="max_groups=1"):
        buckets.update(0, 1, group="a", time=LATER, key=2)
    assert sm.from_bytes(buckets.to_bytes()).result() == {"b": 1}


def test_a_late_row_is_checked_alone_as_in_a_batch():
    window = sm.TimeWindow(sm.Grouped(sm.MAE()), 60, 60).update(1, 2, time=LATER, group="a")
    for row in [(1, 2), ([1], [2])]:
        with pytest.raises(sm.InputError, match="group"):
            window.update(*row, time=0, group=2**70)

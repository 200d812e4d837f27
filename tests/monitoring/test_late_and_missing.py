"""Default labels, events that are far ahead, batches, and what is checked when it is logged."""

import math
import random
import time

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import streammetrics as sm
from streammetrics.core.structure import form_of
from streammetrics.monitoring import plans
from tests import catalog, freeze
from tests.helpers import close

HOUR = 3600


def saved(monitor, folder):
    monitor.save(folder / "monitor.sm")
    return (folder / "monitor.sm").read_bytes()


def test_a_model_whose_only_labels_are_clicks():
    rng = np.random.default_rng(0)
    scores, weights, times = rng.random(2000), rng.integers(1, 4, 2000), np.arange(2000) / 10
    clicked = rng.random(2000) < scores
    monitor = sm.Monitor(sm.ROCAUC(), 100, 10, timeout=30, default_label=0)
    for row in range(2000):
        monitor.log_prediction(row, scores[row], time=times[row], sample_weight=weights[row])
        if row >= 50 and clicked[row - 50]:
            monitor.log_label(row - 50, 1, time=times[row])

    def expected(start):
        rows = (start <= times) & (times < start + 100)
        truth = clicked & (np.arange(2000) < 1950)
        return {
            "all": close(
                metrics.roc_auc_score(truth[rows], scores[rows], sample_weight=weights[rows])
            )
        }

    assert (monitor.lag, monitor.snapshot().result(), monitor.coverage()) == (30, expected(60), 1)
    counts = monitor.counts()
    assert monitor.details().defaulted == counts.never_labelled == (~clicked[:1699]).sum()
    # Traffic stops: what still waits times out in the copy, or only clicks would be left.
    assert (monitor.snapshot(at=235).result(), monitor.coverage(at=235)) == (expected(100), 1)
    assert monitor.counts() == counts


def test_a_prediction_that_is_crowded_out_is_not_scored():
    monitor = sm.Monitor(sm.MAE(), 60, 10, timeout=5, default_label=0, max_pending=2)
    with pytest.warns(sm.InputWarning, match="1 waiting event was dropped"):
        monitor.log_predictions([1, 2, 3], [100, 2, 4], time=0)
    monitor.log_label("clock", 0, time=20)
    assert (monitor.snapshot().result(), monitor.coverage()) == ({"all": 3}, 2 / 3)
    assert (monitor.counts().never_labelled, monitor.details().defaulted) == (3, 2)


def test_a_timeout_that_the_window_refuses_fails_no_other_call():
    monitor = sm.Monitor(sm.Grouped(sm.MAE(), max_groups=1), 60, 10, timeout=5, default_label=0)
    monitor.log_predictions(range(80), [1] * 80, time=0, group=["a", "b"] * 40)
    monitor.log_prediction("later", 1, time=20, group="a")
    assert (monitor.snapshot().count, monitor.details()) == (40, (80, 0, 0, 40))


def test_groups_past_the_limit_are_refused_without_a_plan_each(monkeypatch):
    monitor = sm.Monitor(sm.Grouped(sm.MAE(), max_groups=3), 60, 10, timeout=5, default_label=0)
    monitor.log_predictions(range(2000), [1] * 2000, time=0, group=np.arange(2000) % 1000)
    planned, plan = [], plans.plan_update
    monkeypatch.setattr(plans, "plan_update", lambda *row: planned.append(row) or plan(*row))
    monitor.log_label(-1, 1, time=20)
    assert (monitor.snapshot().count, monitor.details().refused) == (6, 1994)
    assert len(planned) < 10


def test_coverage_is_undefined_after_a_silence():
    monitor = sm.Monitor(sm.MAE(), HOUR, 60)
    monitor.log_prediction(1, 1, time=0)
    monitor.log_label(1, 1)
    assert (monitor.coverage(), monitor.coverage(at=HOUR - 1)) == (1, 1)
    assert math.isnan(monitor.coverage(at=2 * HOUR))


@pytest.mark.parametrize("method", ["log_prediction", "log_label"])
def test_a_few_events_far_ahead_do_not_move_the_clock(tmp_path, monkeypatch, method):
    now, monitor = time.time(), sm.Monitor(sm.MAE(), HOUR, 60)
    monitor.log_predictions(["joined", "waits"], [1, 3], time=now)
    monitor.log_label("joined", 0, time=now)
    for stray in range(27):
        getattr(monitor, method)(stray, 5, time=now + 2 * HOUR)
        if stray % 9 == 8:
            monitor.log_prediction(f"usual {stray}", 1, time=now + 1)
    saved(monitor, tmp_path)
    monitor = sm.Monitor.load(tmp_path / "monitor.sm")
    monitor.log_label("waits", 0, time=now + 2)
    assert monitor.snapshot().result() == {"all": 2}
    assert sum(monitor.details()) == 27
    assert monitor.counts().pending_predictions + monitor.counts().pending_labels == 30

    monkeypatch.setattr(time, "time_ns", lambda: int((now + 2 * HOUR) * 1e9))
    other = "log_label" if method == "log_prediction" else "log_prediction"
    getattr(monitor, other)(0, 1, time=now + 2 * HOUR)
    assert (monitor.snapshot().result(), sum(monitor.details())) == ({"all": 4}, 0)


@pytest.mark.parametrize("start", [0, time.time() + HOUR], ids=["replay", "simulation"])
@pytest.mark.parametrize("pace", [1, 600])
def test_times_that_advance_steadily_move_the_clock(start, pace):
    monitor = sm.Monitor(sm.MAE(), 5 * pace, pace)
    for row in range(25):
        monitor.log_prediction(row, row, time=start + row * pace)
        monitor.log_label(row, 0)
    assert monitor.snapshot().result() == {"all": 22}
    assert (monitor.counts().joined, sum(monitor.details())) == (25, 0)


def test_a_real_gap_moves_the_clock_at_once():
    now, monitor = time.time(), sm.Monitor(sm.MAE(), HOUR, 60)
    monitor.log_prediction(1, 1, time=now - 5 * HOUR)
    monitor.log_prediction(2, 1)
    assert (monitor.counts().never_labelled, sum(monitor.details())) == (1, 0)


def test_max_ahead():
    with pytest.raises(sm.InputError, match=r"time\[1\] is more than max_ahead=60"):
        sm.Monitor(sm.MAE(), 60, 60, max_ahead=60).log_labels(
            [1, 2], [1, 1], time=[0, time.time() + 99]
        )


def runs_of_events(seed, now):
    """Runs of predictions and of labels: repeated, late, lost, early, untimed or far ahead."""
    chance, key = random.Random(seed), 0
    for _ in range(40):
        size, is_label = chance.choice([1, 3, 12, 90]), chance.random() < 0.5
        key += 0 if is_label else size // 2
        ids = [chance.randint(key - size - 20, key + 5) for _ in range(size)]
        times = [now + i + chance.uniform(-9, 9) + 2 * HOUR * (chance.random() < 0.03) for i in ids]
        ids = [f"id {i}" for i in ids] if seed % 2 else ids
        if is_label:
            keywords = {"time": times} if chance.random() < 0.7 else {}
            yield "log_label", ids, [chance.random() < 0.5 for _ in ids], keywords
        else:
            keywords = {"time": times, "group": chance.choices(["a", "b", None], k=size)}
            if chance.random() < 0.3:
                keywords["sample_weight"] = chance.choices([0, 1, 2.5], k=size)
            yield "log_prediction", ids, [chance.random() for _ in ids], keywords


@pytest.mark.filterwarnings("ignore:.*max_pending")
@pytest.mark.parametrize("seed", range(8))
def test_batches_equal_single_events_through_refusals_and_restarts(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    metric = [sm.Jackknife(sm.ROCAUC(), 4), sm.Rolling(sm.Brier(), 5)][seed // 4]
    settings = {"timeout": 40, "max_pending": 50, "on_prediction": sm.Distribution()}
    settings |= {"default_label": 0} if seed % 4 > 1 else {}
    singly, batched = (sm.Monitor(metric, 100, 10, **settings) for _ in range(2))
    logged, refusals = {"log_prediction": 0, "log_label": 0}, 0
    for number, (method, ids, values, keywords) in enumerate(
        runs_of_events(seed, time.time() - HOUR)
    ):
        for row, (key, value) in enumerate(zip(ids, values, strict=True)):
            getattr(singly, method)(key, value, **{k: v[row] for k, v in keywords.items()})
        if method == "log_label":
            before = saved(batched, tmp_path)
            try:
                batched.log_labels(ids, ["yes"] * len(ids), **keywords)
            except sm.InputError:
                refusals += 1
                assert saved(batched, tmp_path) == before
            else:  # None of these labels met a prediction.
                batched = sm.Monitor.load(tmp_path / "monitor.sm")
        getattr(batched, method + "s")(np.array(ids), values, **keywords)
        logged[method] += len(ids)
        assert saved(batched, tmp_path) == saved(singly, tmp_path)
        if number % 7 == 0:
            batched = sm.Monitor.load(tmp_path / "monitor.sm")
    counts = batched.counts()
    assert counts.joined > 50
    assert refusals > 3
    assert [sum(counts[:4]), counts.joined + sum(counts[4:])] == list(logged.values())


def test_a_batch_of_late_rows_after_a_jump_of_the_clock_gives_the_same_checkpoint(tmp_path):
    singly, batched = (sm.Monitor(sm.MAE(), 10, 10, timeout=500) for _ in range(2))
    times = [0, 200, 100, 100]
    for id, moment in enumerate(times):
        singly.log_prediction(id, 1, time=moment)
    for id in range(4):
        singly.log_label(id, 0)
    batched.log_predictions(range(4), [1] * 4, time=times)
    batched.log_labels(range(4), [0] * 4)
    assert saved(batched, tmp_path) == saved(singly, tmp_path)


CASES = [*catalog.metric_cases(), *catalog.shape_cases()[3:8], *catalog.comparison_cases()[:5]]


@pytest.mark.parametrize(("metric", "kind"), CASES, ids=catalog.case_id)
def test_every_metric_takes_batches(metric, kind):
    *truth, predictions = (rows[:5] * 8 for rows in freeze.ROWS[kind])
    if hasattr(form_of(metric), "models"):
        predictions = dict.fromkeys(catalog.MODELS, predictions)
    keys = {"key": range(40)} if "key" in catalog.keywords(metric) else {}
    metric = metric.metric if isinstance(metric, sm.Grouped) else metric
    monitor = sm.Monitor(metric, 60, 60)
    monitor.log_predictions(range(40), predictions, time=0)
    monitor.log_labels(range(40), truth[0] if truth else [0] * 40)
    assert monitor.snapshot()["all"] == metric.empty().update(*truth, predictions, **keys)


def test_frames_and_keys():
    frame = pd.DataFrame({"cat": [0.9, 0.4, 0.2], "dog": [0.1, 0.6, 0.8]})
    truth, users, metric = ["cat", "cat", "dog"], ["u", "u", "v"], sm.Jackknife(sm.LogLoss())
    monitor = sm.Monitor(metric, 60, 60)
    monitor.log_predictions(pd.Series([7, 8, 9]), frame, key=users, group=(users, [1, 1, 1]))
    monitor.log_labels([9, 8, 7], pd.Series(truth[::-1]))
    assert monitor.snapshot().overall() == metric.empty().update(truth, frame, key=users)


def test_predictions_are_seen_before_their_labels():
    monitor = sm.Monitor(sm.MAE(), 60, 10, lag=600, on_prediction=sm.Mean())
    monitor.log_predictions([1, 2, 2], [1, 4, 99], time=[0, 30, 30], sample_weight=[1, 2, 1])
    assert (monitor.predictions().result(), monitor.snapshot().count) == ({"all": 3}, 0)
    assert monitor.predictions(at=65).result() == {"all": 4}
    with pytest.raises(sm.SettingError, match="no on_prediction"):
        sm.Monitor(sm.MAE(), 60, 10).predictions()
    with pytest.raises(sm.SettingError, match="need no labels"):
        sm.Monitor(sm.MAE(), 60, 10, on_prediction=sm.MAE())


@pytest.mark.parametrize(
    ("metric", "good", "bad", "message"),
    [
        (sm.LogLoss(), 0.5, 3.0, "from_logits"),
        (sm.F1(), 1, 0.83, "threshold"),
        (sm.F1(pos_label="spam"), "ham", 0.83, "threshold"),
        (sm.ROCAUC(), 0.5, "high", "'high'"),
        (sm.MAE(), 1, "one", "number"),
        (sm.RMSLE(), 1, -3, "-3"),
        (sm.LogLoss(labels=["a", "b"]), [0.5, 0.5], [0.2, 0.3, 0.5], "labels"),
        (sm.BLEU(), "a ship", 3, "3"),
        (sm.MultiOutput(sm.F1()), {"a": 1}, {"a": 0.83}, "threshold"),
        (sm.Comparison(sm.Brier(), ["a", "b"]), {"a": 0, "b": 1}, {"a": 0, "b": 2}, "of 'b'"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_prediction_is_refused_when_it_is_logged(metric, good, bad, message):
    monitor = sm.Monitor(metric, 60, 60)
    with pytest.raises(sm.InputError, match=f"y_pred .*{message}"):
        monitor.log_prediction(0, bad)
    with pytest.raises(sm.InputError, match=rf"y_pred\[1\] .*{message}"):
        monitor.log_predictions([0, 1], [good, bad])
    assert sum(monitor.counts()) == 0
    monitor.log_prediction(0, good)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.log_prediction(np.array([1, 2]), np.array([0.2, 0.8])), "log_predictions"),
        (lambda m: m.log_prediction(["a", "b"], [0.2, 0.8]), "log_predictions"),
        (lambda m: m.log_label([1, 2], [0, 1]), "log_labels"),
        (lambda m: m.log_predictions(1, 0.5), "logs a batch"),
        (lambda m: m.log_predictions([1, 2], 0.5), "one for each id"),
        (lambda m: m.log_predictions([1, 2], [0.5]), "ids has length 2"),
        (lambda m: m.log_predictions([1, None], [0.5, 0.5]), r"ids\[1\] is missing"),
        (lambda m: m.log_predictions([1, 2], [0.5, 0.5], time=[0]), "time has length 1"),
        (lambda m: m.log_predictions([1, 2], [0.5, 0.5], time=[0, None]), r"time\[1\] is missing"),
        (lambda m: m.log_prediction(1, 0.5, sample_weight=-1), "negative"),
        (lambda m: m.log_prediction(1, 0.5, sample_weight=math.nan), "sample_weight is missing"),
        (lambda m: m.log_prediction(1, 0.5, key="user"), "Jackknife"),
        (lambda m: m.log_prediction(1, 0.5, group=7), "mixes 7 with 'fr'"),
    ],
)
def test_bad_calls_change_nothing(tmp_path, call, message):
    monitor = sm.Monitor(sm.ROCAUC(), 60, 60)
    monitor.log_prediction(("order", 1), [0.2, 0.8], group="fr")
    before = saved(monitor, tmp_path)
    with pytest.raises(sm.InputError, match=message):
        call(monitor)
    assert saved(monitor, tmp_path) == before


def test_a_default_label_that_cannot_be_scored():
    with pytest.raises(sm.SettingError, match="default_label is 'no'"):
        sm.Monitor(sm.ROCAUC(), 60, 60, default_label="no")
    with pytest.raises(sm.InputError, match="default_label is 'no'"):
        sm.Monitor(sm.LogLoss(), 60, 60, default_label="no").log_prediction(1, 0.5)


def test_waiting_rows_carry_over_to_other_settings(tmp_path):
    monitor, path = sm.Monitor(sm.MAE(), 60, 10, timeout=20), tmp_path / "monitor.sm"
    monitor.log_predictions([1, 2], [1, 3], time=0)
    monitor.log_labels([1, 3], [0, 0])
    monitor.save(path, offset=4)
    changed = sm.Monitor.load(path, metric=sm.MSE())
    assert (changed.offset, changed.counts(), changed.coverage()) == (4, monitor.counts(), 0)
    changed.log_label(2, 0)
    changed.log_prediction(3, 1, time=1)
    assert (changed.snapshot().result(), changed.coverage()) == ({"all": 5}, 1)
    longer = sm.Monitor.load(path, length=120, default_label=0)
    assert (longer.lag, longer.snapshot(at=40).result()) == (20, {"all": 2})
    with pytest.raises(sm.SettingError, match="refuse a waiting prediction: y_pred is 3"):
        sm.Monitor.load(path, metric=sm.LogLoss())


def test_only_new_features_change_the_checkpoints_layout(tmp_path):
    def lengths(keywords=None, **settings):
        monitor = sm.Monitor(sm.Jackknife(sm.MAE()), 60, 60, **settings)
        monitor.log_prediction(1, 1, **keywords or {})
        saved(monitor, tmp_path)
        _, stored = sm.load_metadata(tmp_path / "monitor.sm")["monitor"]
        return len(stored), *map(len, stored[2])

    assert lengths() == (6, 5)
    assert lengths({"sample_weight": 2}) == lengths({"key": "user"}) == (6, 6)
    assert lengths(default_label=0) == lengths(on_prediction=sm.Mean()) == (7, 5)
    assert lengths({"time": time.time() + HOUR}) == (7,)


def test_a_released_checkpoint_is_written_again_byte_for_byte(tmp_path):
    frozen = freeze.FOLDER / "v1/monitor.checkpoint"
    sm.Monitor.load(frozen).save(tmp_path / "again", offset=3)
    assert (tmp_path / "again").read_bytes() == frozen.read_bytes()


def test_saving_removes_what_a_kill_left(tmp_path):
    names = [".m[1].sm.0123456789ab.tmp", ".m[1].sm.backup.tmp", ".other.0123456789ab.tmp"]
    for name in names:
        (tmp_path / name).touch()
    sm.Monitor(sm.MAE(), 60, 60).save(tmp_path / "m[1].sm")
    assert {path.name for path in tmp_path.iterdir()} == {"m[1].sm", *names[1:]}


def test_a_held_prediction_does_not_decide_the_kind_of_group():
    monitor = sm.Monitor(sm.MAE(), 600, 60)
    monitor.log_prediction(1, 1, group="fr")
    with pytest.raises(sm.InputError, match="mixes 7 with 'fr'"):
        monitor.log_prediction(2, 1, group=7, time=time.time() + 2 * HOUR)
    monitor.log_prediction(3, 1, group="fr")


def test_a_refused_prediction_does_not_decide_the_kind_of_group():
    monitor = sm.Monitor(sm.ROCAUC(), 600, 60)
    monitor.log_label(1, "x", time=0)
    with pytest.raises(sm.InputError, match="y_true"):
        monitor.log_prediction(1, 0.5, group=7, time=1)
    monitor.log_prediction(2, 0.5, group="fr", time=2)


@pytest.mark.parametrize(("label", "group"), [("a", 7), (1, "fr")])
def test_kinds_may_change_once_the_old_rows_are_gone_though_labels_kept_coming(
    label, group, tmp_path
):
    monitor = sm.Monitor(sm.Accuracy(), 60, 10, timeout=10)
    monitor.log_prediction(0, "a", group="fr", time=0)
    monitor.log_labels(range(100), ["a"] * 100, time=range(100))
    monitor.save(tmp_path / "monitor.sm")
    for own in (monitor, sm.Monitor.load(tmp_path / "monitor.sm")):
        own.log_prediction("new", label, group=group, time=100)
        own.log_label("new", label, time=100)
        assert own.snapshot().result() == {group: 1}


def test_an_array_of_ids_beside_one_label_is_doubted():
    monitor = sm.Monitor(sm.MAE(), 60, 10)
    with pytest.warns(sm.InputWarning, match="log_labels") as caught:
        monitor.log_label(np.arange(3), 1)
    assert (caught[0].filename, monitor.counts().pending_labels) == (__file__, 1)


@pytest.mark.parametrize("argument", ["ids", "group"])
def test_a_generator_is_refused_by_name(argument):
    given = {"ids": [1, 2], "y_pred": [1, 2], argument: (each for each in "ab")}
    with pytest.raises(sm.InputError, match=f"^{argument} .*list"):
        sm.Monitor(sm.MAE(), 60, 10).log_predictions(**given)


@pytest.mark.parametrize("settings", [{"lag": 2e6}, {"timeout": 2e6, "default_label": 0}])
def test_a_lag_of_too_many_steps_is_refused_by_name(settings):
    with pytest.raises(sm.SettingError, match=r"^lag .*longer step"):
        sm.Monitor(sm.MAE(), 60, 1, **settings)

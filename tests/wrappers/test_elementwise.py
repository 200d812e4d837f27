import json
import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax, softmax
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.cli.main import main
from streammetrics.testing import check_accumulator
from tests.helpers import close

RNG = np.random.default_rng(0)
LOGITS = 3 * RNG.normal(size=(4, 5, 6, 7)).astype(np.float32)  # items, classes, height, width
MASKS = np.where(RNG.random((4, 6, 7)) < 0.2, 255, RNG.integers(0, 5, (4, 6, 7)))
KEPT = MASKS != 255
FLAT = np.moveaxis(LOGITS, 1, -1)[KEPT].astype(np.float64)
ON = {"from_logits": True}


def test_the_ignored_label_is_no_class_and_predicting_it_is_a_miss():
    truth, predicted = [0, 0, 1, 1, 2, 2], [1, 2, 1, 0, 2, 2]
    members = {
        "macro": sm.Jaccard(average="macro"),
        "micro": sm.Precision(average="micro"),
        "each": sm.Recall(average=None),
        "accuracy": sm.Accuracy(),
        "report": sm.ClassificationReport(),
    }
    scored = sm.Elementwise(sm.Collection(members), ignore_index=0).update(truth, predicted)
    *numbers, report = scored.result().values()
    assert numbers == [0.75, 1, {1: 0.5, 2: 1}, 0.75]
    assert report.macro.f1 == close(
        sk.f1_score(truth[2:], predicted[2:], labels=[1, 2], average="macro")
    )
    assert (scored.count, scored.skipped) == (4, 0)
    assert sm.from_bytes(scored["macro"].to_bytes()).result() == 0.75


@pytest.mark.parametrize("weights", [None, RNG.random(4), RNG.random(MASKS.shape)], ids=list("1ie"))
def test_masks_match_scikit_learn(weights):
    each = None if weights is None else np.broadcast_to(weights.T, MASKS.T.shape).T[KEPT]
    expected = sk.jaccard_score(
        MASKS[KEPT], FLAT.argmax(axis=1), average="macro", sample_weight=each
    )
    for settings, predicted in [
        ({}, LOGITS.argmax(axis=1)),
        ({}, LOGITS.argmax(axis=1).tolist()),
        ({"class_axis": 1}, LOGITS),
        ({"class_axis": 1}, LOGITS.tolist()),
        ({"class_axis": 1}, list(LOGITS)),
        ({"class_axis": -1}, np.moveaxis(LOGITS, 1, -1).copy()),
        ({"class_axis": 0}, np.moveaxis(LOGITS, 1, 0)),
    ]:
        iou = sm.Elementwise(sm.Jaccard(average="macro"), ignore_index=255, **settings)
        assert iou.update(MASKS, predicted, weights).result() == close(expected)


def test_class_scores_equal_the_plain_metrics_of_the_flat_rows():
    members = [sm.Perplexity(**ON), sm.ROCAUC(average="macro", **ON), sm.TopKAccuracy(2, **ON)]
    plain = sm.Collection(members).update(MASKS[KEPT], FLAT)
    logits = np.where(KEPT[:, None], LOGITS, np.nan)  # What is ignored is not checked.
    pixels = sm.Elementwise(plain.empty(), ignore_index=255, class_axis=1).update(MASKS, logits)
    assert (pixels.result(), pixels.bounds()) == (plain.result(), plain.bounds())
    assert plain.result()["roc_auc"] == close(
        sk.roc_auc_score(MASKS[KEPT], softmax(FLAT, axis=1), multi_class="ovr")
    )


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16"])
def test_perplexity_matches_torch(dtype):
    torch = pytest.importorskip("torch", reason="torch is not installed")
    rng = np.random.default_rng(1)
    logits = torch.from_numpy(rng.normal(size=(3, 9, 101)) * rng.choice([1e-6, 5], 101))
    logits[..., 100] = -math.inf
    logits = logits.to(getattr(torch, dtype)).requires_grad_()
    labels = torch.from_numpy(
        np.where(rng.random((3, 9)) < 0.3, -100, rng.integers(0, 100, (3, 9)))
    )
    logits, labels = logits[:, :-1], labels[:, 1:]
    loss = torch.nn.functional.cross_entropy(logits.double().transpose(1, 2), labels)
    tokens = sm.Elementwise(sm.Perplexity(**ON), ignore_index=-100, class_axis=-1)
    assert math.log(tokens.update(labels, logits).result()) == pytest.approx(loss.item(), rel=1e-13)


def test_perplexity():
    twice = sm.Perplexity(**ON).update([0, 1], [[0, -50, -math.inf]] * 2)
    assert math.log(twice.result()) == close(25)
    assert sm.Perplexity().update([0, 1], [[0.5, 0.5], [0.875, 0.125]]).result() == close(4)
    assert sm.Perplexity(**ON).update(0, [0, 1e4]).result() == math.inf
    for logits in (RNG.normal(size=1000) * scale for scale in (1e-3, 1, 30)):
        loss = sm.LogLoss(clip=False, **ON).update(7, logits)
        assert loss.result() == pytest.approx(-log_softmax(logits)[7], rel=1e-14)
        assert loss.empty().update(7, dict(reversed(list(enumerate(logits.tolist()))))) == loss


def test_logits_are_never_copied_whole():
    logits, labels = np.zeros((4, 33, 5000), np.float32), np.zeros((4, 32), np.int64)
    labels[:, 20:] = -100
    tokens = sm.Elementwise(sm.Perplexity(**ON), ignore_index=-100, class_axis=-1)
    tracemalloc.start()
    tokens.update(labels, logits[:, :-1])
    sm.Grouped(tokens.empty()).update(labels, logits[:, :-1], group=list("abab"))
    sm.Perplexity(**ON).update(np.zeros(33), logits[0])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < logits.nbytes / 10
    assert tokens.result() == close(5000)


def test_ragged_items():
    truth, tags = [["a", "b", "-"], [], ["b"]], [["a", "a", "a"], [], ["b"]]
    accuracy = sm.Elementwise(sm.Accuracy(), ignore_index="-")
    assert accuracy.empty().update(truth, tags, [1, 9, 2]).result() == 3 / 4
    assert accuracy.empty().update(truth, tags, [[1, 3, 9], [], [1]]).result() == 2 / 5
    scores = [np.float32([[1, 0], [0, 1]]), np.float32([[0, 1]])]
    top = sm.Elementwise(sm.Accuracy(), class_axis=-1).update([[0, 0], [1]], scores)
    assert top.result() == 2 / 3


def test_keywords_go_by_item_or_by_element():
    errors = sm.Grouped(sm.Elementwise(sm.MAE(), ignore_index=-1))
    rows = np.array([[0, 0, -1], [0, 0, 0]]), [[1, 3, 99], [5, 7, 9]]
    assert errors.empty().update(*rows, group=["a", "b"]).result() == {"a": 2, "b": 7}
    by_element = [["x", "y", None], ["x", "y", "y"]]
    assert errors.empty().update(*rows, group=by_element).result() == {"x": 3, "y": 19 / 3}
    window = sm.TimeWindow(errors.metric, 10, 10).update(*rows, time=np.array([0, 10]))
    assert (window.result(), window.expired) == (7, 2)
    with pytest.raises(sm.InputError, match="group has length 3"):
        errors.update(*rows, group=["a", "b", "c"])


def test_a_jackknife_keeps_an_items_elements_together():
    by_item = RNG.normal(size=200)
    predicted = np.repeat(by_item[:, None], 50, axis=1)
    elements, items = sm.Jackknife(sm.Elementwise(sm.MAE())), sm.Jackknife(sm.MAE())
    for start in range(0, 200, 8):
        elements.update(np.zeros((8, 50)), predicted[start : start + 8])
    assert elements.interval() == close(items.update(np.zeros(200), by_item).interval())


def test_laws():
    pixels = sm.Elementwise(sm.LogLoss(**ON), ignore_index=255, class_axis=-1)
    check_accumulator(pixels)
    check_accumulator(pixels, MASKS, np.moveaxis(LOGITS, 1, -1), RNG.random(4))
    check_accumulator(sm.Jackknife(pixels), MASKS, np.moveaxis(LOGITS, 1, -1), key=[1, 2, 3, 1])


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        (sm.F1(), (np.ones((2, 2)),) * 2, "Elementwise.*MultiOutput.*one-hot"),
        (sm.MAE(), (np.ones((2, 2, 2)),) * 2, "Elementwise.*MultiOutput.*one-hot"),
        (sm.F1(), ([[1, 0], [1]],) * 2, "Elementwise.*MultiOutput.*one-hot"),
        (sm.Elementwise(sm.F1()), (MASKS, LOGITS), "class_axis"),
        (sm.Elementwise(sm.F1(), class_axis=-1), (MASKS, LOGITS), "class_axis"),
        (sm.Elementwise(sm.F1()), ([[1, 0], [1]], [[1], [1, 0]]), "shape"),
        (
            sm.Elementwise(sm.F1(), ignore_index=9),
            ([[9, 1], [1, 2]], [[1] * 2] * 2),
            r"y_true\[1\] at \[1\] is 2",
        ),
        (
            sm.Elementwise(sm.MAE()),
            ([[1], [1, 1]], [[1], [None, 1]]),
            r"y_pred\[1\] at \[0\] is missing",
        ),
        (sm.Elementwise(sm.MAE()), ([[1, 1]], [[1, 1]], [1, 1]), "one weight for each item"),
        (
            sm.Elementwise(sm.Accuracy(), class_axis=-1),
            ([[0]], np.float32([[[0, np.inf]]])),
            r"\[0\] at \[0\].*not finite",
        ),
    ],
)
def test_refusals(metric, rows, message):
    with pytest.raises(sm.InputError, match=message):
        metric.update(*rows)
    assert metric.count == 0


@pytest.mark.parametrize(
    "build",
    [
        lambda: sm.Elementwise(sm.Grouped(sm.MAE())),
        lambda: sm.Elementwise(sm.MultiOutput(sm.MAE())),
        lambda: sm.Elementwise(sm.BLEU()),
        lambda: sm.Elementwise(sm.F1(pos_label=2), ignore_index=2),
        lambda: sm.Rolling(sm.Elementwise(sm.MAE()), 3),
        lambda: sm.Collection([sm.Elementwise(sm.MAE())]),
    ],
)
def test_other_nestings_are_refused(build):
    with pytest.raises(sm.SettingError):
        build()


def test_a_monitor_joins_whole_items(tmp_path):
    pixels = sm.Elementwise(sm.LogLoss(**ON), ignore_index=255, class_axis=1)
    monitor = sm.Monitor(pixels, 60, 60)
    for key, logits in enumerate(LOGITS):
        monitor.log_prediction(key, logits, time=0)
    monitor.save(tmp_path / "monitor.sm")
    monitor = sm.Monitor.load(tmp_path / "monitor.sm")
    for key, mask in enumerate(MASKS):
        monitor.log_label(key, mask)
    assert monitor.snapshot().overall() == pixels.update(MASKS, LOGITS)


def test_tables_and_the_command(tmp_path, capsys):
    frame = pd.DataFrame({"y": [[1, 0, -100], [1]], "p": [[1, 1, 0], [0]], "lang": ["de", "fr"]})
    f1 = sm.Elementwise(sm.F1(), ignore_index=-100)
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    for source in (frame, tmp_path / "a.parquet", tmp_path / "a.jsonl"):
        scored = sm.evaluate(source, f1, y_true="y", y_pred="p", group="lang")
        assert scored.result() == {"de": close(2 / 3), "fr": 0}
    specs = ["elementwise(f1, ignore_index=-100)", "elementwise(accuracy, ignore_index=-100)"]
    command = ["eval", str(source), "--true", "y", "--pred", "p", "--json", "-m", specs[0]]
    assert main([*command, "-m", specs[1]]) == 0
    assert json.loads(capsys.readouterr().out)["results"] == {specs[0]: 0.5, specs[1]: 1 / 3}
    assert main([*command, "-m", "accuracy"]) == 1
    assert "run of its own" in capsys.readouterr().err


def test_frames_are_matched_by_their_column_names():
    truth = pd.DataFrame({"a": [1, 0], "b": [0, 1]})
    assert sm.Elementwise(sm.Accuracy()).update(truth, truth[["b", "a"]]).result() == 1


def test_keys_of_several_parts_go_by_item_even_in_the_shape_of_the_truth():
    grouped, rows = sm.Grouped(sm.Elementwise(sm.Accuracy())), ([[1, 1], [1, 1]], [[1, 0], [1, 1]])
    pairs = [("fr", "web"), ("de", "app")]
    for group in (pairs, pd.DataFrame(pairs), (["fr", "de"], ["web", "app"])):
        assert grouped.empty().update(*rows, group=group).result() == {pairs[0]: 0.5, pairs[1]: 1}


def test_the_best_threshold_of_pixels():
    best = sm.Elementwise(sm.BestFBeta()).update([[0, 1], [1, 0]], [[0.1, 0.6], [0.8, 0.3]])
    assert (best.result(), best.threshold()) == (1, 0.6)


def test_values_without_labels():
    values = sm.Elementwise(sm.Distribution(), ignore_index=-1).update([[1, 2, -1], [6, 20]])
    assert (values.count, values.quantile(0.5)) == (4, 4)
    check_accumulator(sm.Grouped(sm.Elementwise(sm.Mean())))


def test_a_monitor_takes_what_update_takes():
    for metric, truth, prediction in [
        (sm.Elementwise(sm.MAE(), ignore_index=-100), [1, -100], [3, math.nan]),
        (sm.Elementwise(sm.Accuracy(), class_axis=-1), 1, [0.2, 0.8]),
        (sm.MRR(lists="scores"), [0, 1], [0.9, 0.1]),
    ]:
        monitor = sm.Monitor(metric, 60, 60)
        monitor.log_prediction("x", prediction, time=0)
        monitor.log_label("x", truth)
        assert monitor.snapshot().overall() == metric.update([truth], [prediction])


def test_the_manuals_recipe_for_a_background():
    scores = np.eye(4)[[[1, 2, 1], [0, 2, 2]]]
    metric = sm.Jaccard(average="macro", labels=[1, 2, 3], zero_division=np.nan)
    masks = sm.Elementwise(metric).update([[0, 0, 1], [1, 2, 2]], scores.argmax(-1))
    assert masks.result() == 0.5

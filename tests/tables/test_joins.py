"""Joins by id, against pandas' joins and scikit-learn."""

import datetime as dt
import itertools
import tempfile
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
from sklearn import metrics as sk

import streammetrics as sm
from streammetrics.tables.joins import scoring
from tests import table_files
from tests.helpers import close

write = table_files.write

RANDOM = np.random.default_rng(0)
SIZE = 3000
ROWS = pd.DataFrame(
    {
        "id": RANDOM.integers(0, 2**62, SIZE),
        "y": (RANDOM.random(SIZE) < 0.1).astype(int),
        "shop": RANDOM.choice(["a", "b", "c"], SIZE, p=[0.8, 0.15, 0.05]),
        "w": RANDOM.integers(1, 5, SIZE),
    }
).assign(p=lambda rows: (0.3 * rows.y + 0.7 * RANDOM.random(SIZE)).round(4))
SCORES, LABELS = ROWS[["id", "p"]], ROWS[["id", "y"]].sample(frac=1, random_state=0)
COLUMNS = {"id": "id", "y_true": "y", "y_pred": "p"}
WRITERS = {
    "csv": lambda rows, path: rows.to_csv(path, index=False),
    "jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "parquet": lambda rows, path: rows.to_parquet(path),
}


@pytest.fixture(autouse=True)
def _leaves_no_temporary_file(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("it's [temporary] *")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


@pytest.fixture
def saved(tmp_path):
    def saved(rows, name):
        WRITERS[name.rpartition(".")[2]](pd.DataFrame(rows), tmp_path / name)
        return tmp_path / name

    return saved


def mae(predictions, truth=None, metric=None, **keywords):
    return sm.evaluate(predictions, metric or sm.MAE(), truth=truth, **COLUMNS | keywords)


@pytest.mark.parametrize("theirs", WRITERS)
@pytest.mark.parametrize("ours", WRITERS)
def test_files_of_any_two_formats_join(saved, ours, theirs):
    joined = mae(saved(SCORES, f"p.{ours}"), saved(LABELS, f"y.{theirs}"), sm.ROCAUC())
    assert joined.result() == close(sk.roc_auc_score(ROWS.y, ROWS.p))
    assert joined == sm.ROCAUC().update(ROWS.y, ROWS.p)


@pytest.mark.parametrize(
    "held",
    [
        lambda rows: rows,
        lambda rows: rows.to_dict("list"),
        lambda rows: iter([rows[:100], rows[100:100], rows[100:]]),
        lambda rows: pa.table(rows).to_reader(500),
        pl.from_pandas,
        lambda rows: pl.from_pandas(rows).lazy(),
        duckdb.from_df,
    ],
)
def test_tables_in_memory_join_with_text_ids_and_columns_from_either_side(held, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_ROWS", 700)
    rows = ROWS.assign(id="order-" + ROWS.id.astype(str))
    truth = rows[["id", "y", "shop"]].assign(w=0)[::-1]
    joined = mae(held(rows[["id", "p", "w"]]), held(truth), group="shop", sample_weight="w")
    assert joined.result() == {
        shop: close(sk.mean_absolute_error(own.y, own.p, sample_weight=own.w))
        for shop, own in ROWS.groupby("shop")
    }


def test_the_order_of_rows_changes_no_bit_of_a_jackknife():
    metric = sm.Jackknife(sm.ROCAUC())
    expected = metric.empty().update(ROWS.y, ROWS.p, key=ROWS.id)
    assert mae(SCORES, LABELS, metric) == mae(SCORES[::-1], LABELS[::-1], metric) == expected
    by_shop = metric.empty().update(ROWS.y, ROWS.p, key=ROWS.shop)
    assert mae(ROWS.drop(columns="y"), LABELS, metric, key="shop") == by_shop


@pytest.mark.parametrize("label", [0, "0", False, np.int64(0)])
def test_a_default_label_stands_for_absent_truth(saved, label):
    truth = saved(LABELS[LABELS.y == 1], "y.csv")
    joined = mae(SCORES, truth, sm.ROCAUC(), default_label=label)
    assert joined == sm.ROCAUC().update(ROWS.y, ROWS.p)


def test_a_prediction_without_truth_is_refused_or_skipped():
    with pytest.raises(sm.InputError, match=r"truth lacks 5 of the 3,000 ids.*nan_policy"):
        mae(SCORES, LABELS[5:])
    kept, omitting = SCORES.merge(LABELS[5:]), mae(SCORES, LABELS[5:], sm.MAE(nan_policy="omit"))
    assert omitting.result() == close(sk.mean_absolute_error(kept.y, kept.p))
    assert omitting.skipped == 5


def test_truth_without_a_prediction_is_counted_in_a_warning():
    with pytest.warns(sm.InputWarning, match="source lacks 7 of the 3,000 ids in truth"):
        assert mae(SCORES[7:], LABELS) == sm.MAE().update(ROWS.y[7:], ROWS.p[7:])


@pytest.mark.parametrize("prefix", ["", "order-"])
@pytest.mark.parametrize("keep", ["first", "last"])
@pytest.mark.parametrize("by_time", [False, True])
def test_repeats_keep_the_row_that_pandas_keeps(saved, prefix, keep, by_time):
    random = np.random.default_rng(1)
    ids = [f"{prefix}{own}" for own in random.permutation(np.arange(900) % 300)]
    scores = pd.DataFrame({"id": ids, "p": random.random(900), "t": random.integers(0, 3, 900)})
    labels = pd.DataFrame({"id": ids[::-1], "y": random.random(900)})
    files = [saved(scores[:400], "a.parquet"), saved(scores[400:], "b.csv")]
    with pytest.raises(sm.InputError, match=r"is in .*row \d+, and again in.*in all: 300.*repeats"):
        mae(files, labels)
    ordered = scores.sort_values("t", kind="stable") if by_time else scores
    kept = ordered.drop_duplicates("id", keep=keep).merge(labels.drop_duplicates("id", keep=keep))
    joined = mae(files, labels, repeats=keep, time="t" if by_time else None)
    assert joined == sm.MAE().update(kept.y, kept.p)


def test_an_id_of_several_parts_is_no_repeat():
    rows = {"id": [1, 1, 11], "day": ["11", "2", "1"], "y": [1, 2, 3], "p": [2, 2, 2]}
    with pytest.raises(sm.InputError, match="If an id has several parts, name each"):
        mae(rows)
    assert mae(rows, id=["id", "day"]).result() == close(2 / 3)


def test_a_repeat_without_a_time_cannot_be_placed():
    rows = {"id": [1, 1], "t": [5, None], "y": [1, 1], "p": [2, 4]}
    with pytest.raises(sm.InputError, match=r"last row of the id 1 is unknown.*leave out time="):
        mae(rows, repeats="last", time="t")
    assert mae(rows, repeats="last").result() == 3


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (7, "7"),
        (7, "7.0"),
        (7.0, " 7 "),
        ("7", "7"),
        (2**64 - 1, str(2**64 - 1)),
        ("007", "007"),
        ("café", "cafe\u0301"),
        (dt.date(2026, 3, 1), "2026-03-01"),
        (dt.datetime(2026, 3, 1, 9, tzinfo=dt.UTC), "2026-03-01T10:00:00+01:00"),
        (uuid.UUID(int=5), str(uuid.UUID(int=5))),
    ],
)
def test_an_id_matches_its_spelling_in_a_file(write, value, cell):
    assert mae({"id": [value], "p": [1]}, write(f"id,y\n{cell},4\n")).result() == 3


def test_large_ids_that_one_float_would_hold_stay_apart(write):
    truth = write(f"id,y\n{2**53 + 1},1\n{2**53},5\n")
    assert mae({"id": [2**53, 2**53 + 1], "p": [5, 1]}, truth).result() == 0


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ([7, 12], ["007", "12"], r"'7' \(source.*'007' \(truth.*only in spaces"),
        (["a", "b"], ["a ", "b"], r"'a' \(source.*'a ' \(truth.*only in spaces"),
        ([7, 1200], ["7", "1,200"], r"'1200' \(source.*'1,200' \(truth.*separators"),
        (["a-007", "b"], ["a-7", "b"], r"'a-007' \(source.*'a-7' \(truth"),
        (["3f", "12"], ["3F", "12"], r"'3f' \(source.*'3F' \(truth.*letter case"),
        ([7, 12], ["order-7", "order-12"], r"'7' \(source.*'order-7' \(truth.*look unalike"),
        (["ab-1", "ab-2"], ["AB-1", "AB-2"], r"'ab-1' \(source.*'AB-1' \(truth"),
    ],
)
def test_ids_that_are_spelled_differently_are_not_defaulted(ours, theirs, message):
    with pytest.raises(sm.InputError, match=message):
        mae({"id": ours, "p": [1, 1]}, {"id": theirs, "y": [1, 1]}, default_label=0)


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        ("1,1\n2,x\n", "2,1\n1,1\n", r"p\.csv, row 3, column 'p'"),
        ("1,1\n2,1\n", "2,\n1,1\n", r"y\.csv, row 2, column 'y'"),
        ("1,1\n2,1\n", "2,1\n1,inf\n", r"y\.csv, row 3, column 'y'"),
        ("1,1\n,1\n", "2,1\n1,1\n", r"p\.csv, row 3, column 'id'"),
    ],
)
def test_an_error_names_the_file_and_row_of_its_own_side(write, scores, labels, message):
    with pytest.raises(sm.InputError, match=message):
        mae(write(f"id,p\n{scores}", "p.csv"), write(f"id,y\n{labels}", "y.csv"), default_label=0)


def test_both_sides_may_be_one_log(write):
    lines = ['{"id": 1, "p": 3}', '{"id": 2, "p": 1}', '{"id": 2, "y": 2}', '{"id": "1", "y": 8}']
    log = write("\n".join(lines), "log.jsonl")
    assert mae(log, log).result() == 3
    log = write("\n".join([*lines, '{"id": 3, "p": null}', '{"id": 3, "y": 1}']), "log.jsonl")
    with pytest.raises(sm.InputError, match=r"row 5, column 'p'"):
        mae(log, log)


def test_lists_and_dicts_keep_their_types(saved):
    scores = {"id": [1, 2], "p": [{"cat": 0.9, "dog": 0.1}, {"cat": 0.4, "dog": 0.6}]}
    truth = {"id": [2, 1], "y": ["cat", "cat"]}
    for source in (scores, saved(scores, "p.jsonl"), saved(scores, "p.parquet")):
        assert mae(source, truth, sm.LogLoss()).result() == close(-np.log([0.9, 0.4]).mean())
    lists = pl.DataFrame({"id": [1, 2], "p": [["a", "b"], ["c", "d"]]})
    relevant = pl.DataFrame({"id": [2, 1], "y": [["d"], ["a"]]})
    assert mae(lists, relevant, sm.MRR(lists="ids")).result() == 0.75


def test_labels_are_text_on_both_sides_if_one_has_text(write):
    scores, labels = write("id,p\n1,1\n2,2\n", "p.csv"), write("id,y\n1,1\n2,other\n", "y.csv")
    assert mae(scores, labels, sm.Accuracy()).result() == 0.5


def test_names_and_paths_are_never_sql(saved):
    name = 'id"); DROP TABLE joined; --'
    scores = saved({name: [1, 2], "row": [1, 2]}, "it's'); --.csv")
    truth = saved({name: [2, 1], "time": [4, 1]}, "y.parquet")
    assert mae(scores, truth, id=name, y_true="time", y_pred="row").result() == 1


def test_the_files_of_a_delta_table_draw_a_warning(saved, tmp_path):
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "_delta_log" / "0.json").touch()
    files = [saved(SCORES[:9], "a.parquet"), saved(SCORES[9:], "b.parquet")]
    with pytest.warns(sm.InputWarning, match="Delta table.*pyarrow dataset"):
        mae(files, LABELS)
    assert mae(pyarrow.dataset.dataset(files), LABELS) == sm.MAE().update(ROWS.y, ROWS.p)


def test_an_interrupt_removes_the_temporary_files():
    def frames():
        yield from (SCORES[:9], SCORES[9:])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mae(frames(), LABELS)


def test_models_in_tables_of_their_own_equal_columns_of_one():
    new = ROWS.assign(p=ROWS.p**2 + 0.1 * ROWS.y)
    compared = sm.compare({"old": ROWS, "new": new[::-1]}, sm.MAE(), group="shop", **COLUMNS)
    models = {"y_pred": {"old": "p", "new": "q"}, "key": "id", "group": "shop"}
    assert compared == sm.evaluate(ROWS.assign(q=new.p), sm.MAE(), y_true="y", **models)


def test_an_id_that_one_model_lacks_is_refused_or_left_out_for_all():
    models = {"old": ROWS[2:], "new": ROWS.assign(p=0.0)[:-3]}
    with pytest.raises(sm.InputError, match="new lacks 3 of the 2,998 ids in old"):
        sm.compare(models, sm.MAE(), **COLUMNS)
    compared, kept = sm.compare(models, sm.MAE(nan_policy="omit"), **COLUMNS), ROWS[2:-3]
    assert compared.result() == close({"old": (kept.y - kept.p).abs().mean(), "new": kept.y.mean()})
    assert compared.skipped == 5


def test_models_whose_truths_differ_need_one_truth():
    models = {"old": ROWS, "new": ROWS.assign(y=1 - ROWS.y, p=0.0)}
    with pytest.raises(sm.InputError, match=r"truths differ.*in old, .*in new, .*truth="):
        sm.compare(models, sm.MAE(), **COLUMNS)
    assert sm.compare(models, sm.MAE(), truth=LABELS, **COLUMNS).result()["new"] == ROWS.y.mean()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"id": None, "truth": LABELS}, "with id="),
        ({"id": None, "repeats": "last"}, "with id="),
        ({"repeats": "any"}, "'first' or 'last'"),
        ({"default_label": 0}, "needs truth="),
        ({"id": list("abcdefghijklmnopq")}, "over 16 parts"),
    ],
)
def test_keywords_that_cannot_work_are_refused(keywords, message):
    with pytest.raises(sm.SettingError, match=message):
        mae(ROWS, **keywords)


def test_a_few_ids_that_differ_only_in_case_are_different_ids():
    truth = {"id": ["aB", "cD", "eF", "z"], "y": [1] * 4}
    with pytest.warns(sm.InputWarning, match="not scored"):
        joined = mae({"id": ["ab", "gh", "ij", "z"], "p": [1] * 4}, truth, default_label=0)
    assert joined.result() == 0.75


def test_a_line_with_an_id_and_neither_field_draws_a_warning(write):
    lines = '{"event": "start"}\n{"id": 1, "p": 3}\n{"id": 2, "prob": 1}\n'
    truth = {"id": [1], "y": [1]}
    with pytest.warns(sm.InputWarning, match="row 3 has an id, but neither 'p' nor 'y'"):
        mae(write(lines, "p.jsonl"), truth, default_label=0)
    assert mae(write(lines.replace("prob", "p"), "p.jsonl"), truth, default_label=0).result() == 1.5


def test_defaulted_rows_cannot_take_a_column_from_the_truth():
    truth, omitting = ROWS[ROWS.y == 1], sm.MAE(nan_policy="omit")
    for keyword in ({"sample_weight": "w"}, {"group": "shop"}):
        with pytest.raises(sm.InputError, match=r"Only truth has.*Add it to the predictions"):
            mae(SCORES, truth, omitting, default_label=0, **keyword)
    named = mae(SCORES, truth, default_label=0, group="shop", missing_group="none")
    assert named["none"].result() == close(ROWS.p[ROWS.y == 0].mean())


def test_a_value_that_is_nested_too_deeply_is_refused():
    value = []
    for _ in range(20_000):
        value = [value]
    with pytest.raises(
        sm.StreamMetricsError, match="nested too deeply"
    ):  # Newer Pythons pickle it.
        mae({"id": [1], "p": [1]}, {"id": [1], "y": [value]})


def test_many_ids_that_differ_only_in_case_are_not_compared_in_pairs():
    ids = list(
        map("".join, itertools.product(*zip("abcdefghijklmnop", "ABCDEFGHIJKLMNOP", strict=True)))
    )
    ours, theirs = pd.DataFrame({"id": ids[::2], "p": 1}), pd.DataFrame({"id": ids[1::2], "y": 1})
    with pytest.raises(sm.InputError, match=f"'{ids[0]}' .* and '{ids[1]}' .* letter case"):
        mae(ours, theirs)

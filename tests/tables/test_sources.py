import json

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

import streammetrics as sm
from tests import table_files

write = table_files.write

RECORDS = [
    {"y": 1, "out": {"m": {"p": 2.5}, "shop": "é", "x": 0}, "a.b": 1, "a": {"b": 9}},
    {"y": 2, "out": {"m": {"p": 2.0}, "shop": "b", "x": 0}, "a.b": 3, "a": {"b": 9}},
    {"y": 3, "out": None, "a.b": 1, "a": {"b": 9}},
]
TABLE = pa.Table.from_pylist(RECORDS)
METRIC = sm.MAE(nan_policy="omit")
COLUMNS = {"y_true": "y", "y_pred": "Out.m.p", "group": "out.shop", "sample_weight": "a.b"}
EXPECTED = sm.Grouped(METRIC).update([1, 2, 3], [2.5, 2, None], [1, 3, 1], group=["é", "b", None])


def written(writer):
    sink = pa.BufferOutputStream()
    writer(sink)
    return sink.getvalue().to_pybytes()


def as_stream(sink):
    with pa.ipc.new_stream(sink, TABLE.schema) as stream:
        stream.write_table(TABLE, 2)


FILES = {
    "parquet": written(lambda sink: pq.write_table(TABLE, sink, row_group_size=2)),
    "feather": written(lambda sink: pyarrow.feather.write_feather(TABLE, sink, chunksize=2)),
    "stream": written(as_stream),
    "lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "array": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-8-sig"),
}
TABLES = {
    "arrow": lambda: TABLE,
    "pandas": lambda: pd.DataFrame(RECORDS),
    "polars": lambda: pl.from_arrow(TABLE),
    "lazy": lambda: pl.from_arrow(TABLE).lazy(),
    "duckdb": lambda: duckdb.from_arrow(TABLE),
    "dataset": lambda: ds.dataset(TABLE),
    "scanner": lambda: ds.dataset(TABLE).scanner(),
    "dict": TABLE.to_pydict,
    "iterator": lambda: (pd.DataFrame([record]) for record in RECORDS),
}


def mae(source, y_pred="p"):
    return sm.evaluate(source, METRIC, y_true="y", y_pred=y_pred)


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_nested_fields_of_tables_and_queries(make):
    assert sm.evaluate(make(), METRIC, **COLUMNS) == EXPECTED
    for name in ("out.gone", "y.gone", "gone"):
        with pytest.raises(sm.InputError, match=f"no column '{name}'"):
            mae(make(), name)


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_nested_fields_of_files_under_any_name(write, content):
    for name in ("000000_0", "df.gzip", "a.gz"):
        assert sm.evaluate(write(content, name), METRIC, **COLUMNS) == EXPECTED
    for name in ("out.gone", "y.gone"):
        with pytest.raises(sm.InputError, match=f"no column '{name}'"):
            mae(write(content, "a"), name)
    with pytest.raises(sm.InputError, match="cut short"):
        mae(write(content[:-30], "a"), "y")


def test_a_key_of_a_map(write):
    scores = pa.array([[("p", 3.0)], [("q", 1.0)]], pa.map_(pa.string(), pa.float64()))
    table = pa.table({"y": [1, 1], "out": scores})
    for source in (table, write(written(lambda sink: pq.write_table(table, sink)), "a")):
        assert mae(source, "out.p").result() == 2


def test_only_the_wanted_leaves_are_read(write):
    table = pa.table({"y": [1] * 99, "out": [{"p": 3, "g": "a", "x": 0.125}] * 99})
    settings = {"compression": None, "write_statistics": False, "write_page_checksum": True}
    data = written(lambda sink: pq.write_table(table, sink, row_group_size=60, **settings))
    path = write(data.replace(b"\0\0\xc0\x3f", b"\0\0\xc1\x3f"), "a")
    scored = sm.evaluate(path, METRIC, y_true="y", y_pred="out.p", group="out.g")
    assert (scored.result(), scored.count) == ({"a": 2}, 99)
    with pytest.raises(sm.InputError, match="checksum"):
        mae(path, "out.x")


def test_queries_compute_only_the_wanted_columns():
    assert mae(duckdb.sql("SELECT 1 y, 3 p, error(range::TEXT) e FROM range(2)")).result() == 2
    query = pl.LazyFrame({"y": [1], "p": [3], "e": ["x"]}).with_columns(pl.col("e").cast(int))
    assert mae(query).result() == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"y": [1, 2], "p": [1]}, "lengths"),
        ([{"y": 1, "p": 1}], "whole columns"),
        (pd.Series([1.0]), "is a Series"),
        (None, "is a NoneType"),
    ],
)
def test_what_is_no_table(source, message):
    with pytest.raises(sm.InputError, match=message):
        mae(source)


def test_a_compressed_file_without_its_suffix_is_refused(write):
    with pytest.raises(sm.InputError, match="Give a compressed file its suffix"):
        mae(write(pa.compress(b"y,p\n1,3\n", "gzip", asbytes=True), "a"))


@pytest.mark.parametrize(
    ("codec", "suffix"),
    [("gzip", "gz"), ("bz2", "bz2"), ("zstd", "zst"), ("lz4", "lz4"), ("brotli", "br")],
)
def test_compressions(tmp_path, codec, suffix):
    path = tmp_path / f"a.{suffix}"
    with pa.output_stream(path, compression=codec) as file:
        file.write(b"y,p\n" + b"1,3\n" * 99)
    assert mae(path).result() == 2
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(sm.InputError, match="cut short"):
        mae(path)


@pytest.mark.parametrize("block_size", [1, 7])
def test_a_json_array_may_be_cut_into_blocks_anywhere(write, monkeypatch, block_size):
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", block_size)
    rows = [{"y": 1, "p": 3.5e0, "note": 'é"},{' * i, "z": -float("inf")} for i in range(20)]
    scored = mae(write(json.dumps(rows) + "\n[]", "a.json"))
    assert (scored.result(), scored.count) == (2.5, 20)
    for end in ("", ",", ",]", ", 5]", " {}]", "] x"):
        with pytest.raises(sm.InputError, match="row 2: this is not a JSON array"):
            mae(write('[{"y": 1, "p": 2}' + end, "a.json"))


def test_json_may_leave_out_a_null_field_for_long(write):
    scored = mae(write('{"y": 1}\n' * 17_000 + '{"y": 1, "p": 3}', "a.jsonl"))
    assert (scored.result(), scored.skipped) == (2, 17_000)
    without, other = write('{"y": 1}', "b.jsonl"), write('{"y": 1, "p": 3}', "c.jsonl")
    assert mae([without, other]).skipped == mae([other, without]).skipped == 1


@pytest.mark.parametrize(
    "text",
    [
        'y,"model\r\nscore"\n1,3\n2,x\n',
        '"a\nb";y;model score\n;1;3\n;2;x\n',
        'Title\n"y","model score"\n"first",1,3\n"second",2,"x"\n',
        "\ny\tmodel score\n1\t1\t3\n2\t2\tx\n",
    ],
)
def test_line_breaks_in_the_header_and_row_names(write, text):
    assert mae(write(text.replace("x", "4")), "model score").result() == 2
    with pytest.raises(sm.InputError, match="row 4, column 'model score' is 'x'"):
        mae(write(text), "model score")


@pytest.mark.parametrize("text", ["y,p\n1,0,5\n2,0,7\n", "y;p\n1;5;\n2;7;\n"])
def test_other_rows_with_a_cell_too_many_have_no_names(write, text):
    with pytest.raises(sm.InputError, match="there are 3 cells"):
        mae(write(text))


@pytest.mark.parametrize("nothing", [{}, float("nan"), pd.NA])
def test_a_frame_whose_dicts_are_all_missing_or_empty(nothing):
    frames = [pd.DataFrame({"y": [1], "out": [out]}) for out in (nothing, {"p": 3})]
    scored = sm.evaluate(frames, METRIC, y_true="y", y_pred="out.p")
    assert (scored.result(), scored.skipped) == (2, 1)


def test_a_field_of_dicts_that_were_saved_as_text():
    with pytest.raises(sm.InputError, match=r"no column 'out.p'.*'out' holds dicts saved as text"):
        sm.evaluate({"y": [1], "out": ['{"p": 3}']}, METRIC, y_true="y", y_pred="out.p")


def test_records_with_nested_fields_are_told_to_become_a_frame():
    with pytest.raises(sm.InputError, match="Make a data frame of single rows first"):
        sm.evaluate(RECORDS, METRIC, **COLUMNS)


def test_a_field_that_a_map_of_numbers_cannot_have():
    table = pa.table({"y": [1], "out": pa.array([{1: 3.0}], pa.map_(pa.int8(), pa.float64()))})
    assert sm.evaluate(table, METRIC, y_true="y", y_pred="out.1").result() == 2
    with pytest.raises(sm.InputError, match=r"no column 'out.p'.*int8"):
        sm.evaluate(table, METRIC, y_true="y", y_pred="out.p")


def test_each_evaluate_points_to_the_other():
    import dask.dataframe

    from streammetrics.integrations.dask import evaluate

    frame = pd.DataFrame({"v": [1.0, 2.0]})
    with pytest.raises(sm.InputError, match=r"integrations\.dask\.evaluate"):
        sm.evaluate(dask.dataframe.from_pandas(frame, 1), sm.Mean(), y_pred="v")
    with pytest.raises(sm.InputError, match=r"Use streammetrics\.evaluate"):
        evaluate(frame, sm.Mean(), y_pred="v")

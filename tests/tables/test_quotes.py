"""Quotes in delimited files: doubled, escaped with a backslash, or just text."""

import csv
import gzip
import io
import warnings

import pandas as pd
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.errors import InputWarning
from tests import table_files
from tests.helpers import close

write = table_files.write

UNCLOSED = [
    ('"We saw it, he said', "We saw it"),
    ("It sank", "It sank fast"),
    ('"So it goes', 'So it "goes"'),
    ('"The end"', "The end"),
]
ESCAPED = [('he said "hi", twice', 'said "hi"'), ('C:\\dir, or 5"', "C:\\dir"), ("a\nb", "a b")]


def pasted(rows):
    return "y\tp\n" + "".join(f"{y}\t{p}\n" for y, p in rows)


def as_spark_writes(rows, separator=","):
    def cell(text):
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return f'"{escaped}"' if set(text) & set(f'{separator}"\r\n') else text

    return "".join(separator.join(map(cell, row)) + "\n" for row in [("y", "p"), *rows])


def as_csv_writes(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([("y", "p"), *rows])
    return text.getvalue()


def chrf(path, **options):
    scored = sm.evaluate(path, sm.ChrF(), y_true="y", y_pred="p", **options)
    return scored.count, scored.result()


def sacrebleu_chrf(rows):
    references, hypotheses = zip(*rows, strict=True)
    return len(rows), close(sacrebleu.corpus_chrf(hypotheses, [references]).score / 100)


def pairs(path, nan_policy="raise", **options):
    metric = sm.ConfusionMatrix(nan_policy=nan_policy)
    return sm.evaluate(path, metric, y_true="y", y_pred="p", **options)


@pytest.mark.parametrize("rows", [UNCLOSED, UNCLOSED[:2], UNCLOSED[:3], UNCLOSED[1:3]])
def test_quotes_in_raw_tsv_are_text(write, rows):
    assert chrf(write(pasted(rows), "a.tsv")) == sacrebleu_chrf(rows)


def test_translations_joined_by_paste(write, shared):
    files = [shared / f"data/translation/de-en.{name}.txt.gz" for name in ("ref.A", "hyp.LT22")]
    sides = [gzip.decompress(file.read_bytes()).decode().split("\n")[:-1] for file in files]
    path = write(pasted(zip(*sides, strict=True)), "a.tsv")
    scored = sm.evaluate(path, sm.BLEU(), y_true="y", y_pred="p")
    assert scored.result() == close(sacrebleu.corpus_bleu(sides[1], sides[:1]).score / 100)


@pytest.mark.parametrize("separator", ",\t")
def test_written_quotes_are_undone(write, separator):
    for text in (as_spark_writes(ESCAPED, separator), as_csv_writes(ESCAPED, delimiter=separator)):
        assert chrf(write(text)) == sacrebleu_chrf(ESCAPED)


@pytest.mark.parametrize(
    ("text", "message", "readings"),
    [
        (
            pasted([('"', "O"), ("word", "O"), ('"', "P")]),
            "row 2: a quoted cell joins 3 lines",
            {"none": [('"', "O"), ("word", "O"), ('"', "P")], "double": [("\tO\nword\tO\n", "P")]},
        ),
        (
            pasted([("a b", "a"), ('"c d"', "c")]),
            "row 3: '\"c d\"' loses its quotes",
            {"none": [("a b", "a"), ('"c d"', "c")], "double": [("a b", "a"), ("c d", "c")]},
        ),
        (
            'y,p\n"a\\\\b, c",a\n',
            "row 2: a backslash",
            {"backslash": [("a\\b, c", "a")], "double": [("a\\\\b, c", "a")]},
        ),
        ('y,p\n"So" he said,So\n', "row 2: .* goes on after", {"none": [('"So" he said', "So")]}),
    ],
)
def test_ambiguous_quotes_warn_and_the_option_settles_them(write, text, message, readings):
    with pytest.warns(InputWarning, match=message) as caught:
        chrf(write(text))
    (warning,) = caught
    for quotes, rows in readings.items():
        assert f'quotes="{quotes}"' in str(warning.message)
        assert chrf(write(text), quotes=quotes) == sacrebleu_chrf(rows)


def test_rows_swallowed_in_csv_are_refused(write):
    path = write('y,p\n"a,a\nb,b\n"c,c\nd,d\n')
    with pytest.raises(sm.InputError, match=r'row 2: a quote is not closed.*quotes="none"'):
        chrf(path)
    rows = [('"a', "a"), ("b", "b"), ('"c', "c"), ("d", "d")]
    assert chrf(path, quotes="none") == sacrebleu_chrf(rows)
    with pytest.raises(sm.SettingError, match="quotes is 'raw'"):
        chrf(path, quotes="raw")


def test_a_quote_that_closes_in_the_next_cell_is_refused(write):
    rows = [('"So it goes', 'it goes"')]
    with pytest.raises(sm.InputError, match=r'row 2: there are 1 cells.*quotes="none"'):
        chrf(write(pasted(rows)))
    assert chrf(write(pasted(rows)), quotes="none") == sacrebleu_chrf(rows)


@pytest.mark.parametrize("note", ['"So" he said', '5" disk', '"C:\\dir\\"', '"a\\\\b"'])
@pytest.mark.parametrize("separator", ",\t")
def test_odd_quotes_in_other_columns_do_not_matter(write, note, separator):
    path = write(f'y,p,note\n"cat",cat,{note}\n"dog",cat,\n'.replace(",", separator))
    assert pairs(path) == sm.ConfusionMatrix().update(["cat", "dog"], ["cat", "cat"])


def test_bare_na_among_quoted_labels_is_missing(write):
    path = write('"","y","p"\n"1","EU","EU"\n"2",NA,"EU"\n"3","NA","NA"\n"4","EU",NULL\n')
    with pytest.raises(sm.InputError, match="row 3, column 'y' is missing"):
        pairs(path)
    scored = pairs(path, "omit")
    assert (scored.result().labels, scored.count, scored.skipped) == (("EU", "NA"), 2, 2)
    with pytest.raises(sm.InputError, match="row 3, column 'y' is missing"):
        chrf(path)


@pytest.mark.parametrize("text", ['"y","p"\nEU,NA\nNA,EU\n', 'y,p\n"EU, West",NA\nNA,NA\n'])
def test_bare_na_is_text_where_other_text_is_bare_too(write, text):
    assert pairs(write(text)).count == 2


@settings(max_examples=30)
@given(
    rows=st.lists(st.tuples(*[st.text('a"\\,\t\n\ré ').map("a{}a".format)] * 2), min_size=1),
    separator=st.sampled_from(",\t"),
    block_size=st.integers(1, 40),
)
def test_any_cells_survive_any_block_boundary(tmp_path_factory, rows, separator, block_size):
    """Without the option too, unless there is a warning."""
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    expected = sm.CharErrorRate().update(*map(list, zip(*rows, strict=True)))
    written = {
        "double": as_csv_writes(rows, delimiter=separator),
        "backslash": as_spark_writes(rows, separator),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", block_size)
        for quotes, text in written.items():
            path.write_bytes(text.encode())
            columns = {"y_true": "y", "y_pred": "p"}
            assert sm.evaluate(path, sm.CharErrorRate(), quotes=quotes, **columns) == expected
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                assert sm.evaluate(path, sm.CharErrorRate(), **columns) == expected or caught


def test_errors_count_lines_inside_quoted_cells(write, monkeypatch):
    monkeypatch.setattr("streammetrics.tables.formats.content.BLOCK_SIZE", 8)
    text = pd.DataFrame({"y": [1, 2, "x"], "p": 1, "note": "a\nb\nc"}).to_csv(index=False)
    with pytest.raises(sm.InputError, match="row 8, column 'y' is 'x'"):
        sm.evaluate(write(text), sm.MAE(), y_true="y", y_pred="p")

import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.tables import aligned_text
from streammetrics.tables.formats import content, json_lines


@pytest.mark.parametrize(
    ("name", "reader", "start"),
    [("a.csv", content, "y,p\n1,"), ("a.jsonl", json_lines, '{"y": 1, "p": 1}\n{"y": 1, "p": ')],
)
def test_a_line_without_an_end_is_refused(name, reader, start, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "LONGEST_LINE", 1000)
    (tmp_path / name).write_text(start + "1" * 2000)
    with pytest.raises(sm.InputError, match="row 2: this line has over 1,000 characters"):
        sm.evaluate(tmp_path / name, sm.MAE(), y_true="y", y_pred="p")


def test_a_long_line_is_held_only_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "BLOCK_SIZE", 10_000)
    row, length = '{"y": 1, "p": 3, "x": "%s"}\n', 1_005_000
    (path := tmp_path / "a.jsonl").write_text(row % "" + row % ("a" * length) + row % "")
    sm.evaluate(path, sm.MAE(), y_true="y", y_pred="p")  # Imports are not to be measured.
    tracemalloc.start()
    try:
        assert sm.evaluate(path, sm.MAE(), y_true="y", y_pred="p").count == 3
        assert tracemalloc.get_traced_memory()[1] < 2.5 * length
    finally:
        tracemalloc.stop()


@given(st.text("a\r\n\f", max_size=30), st.sampled_from(["", "\n"]), st.integers(1, 5))
def test_long_lines_end_where_python_ends_them(tmp_path_factory, text, newline, block_size):
    (path := tmp_path_factory.getbasetemp() / "lines").write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch, path.open(newline=newline) as file:
        patch.setattr(content, "BLOCK_SIZE", block_size)
        lines = [line[:2] for line in content.text_lines(path, "utf-8", newline)]
        assert lines == list(enumerate(file, 1))


def test_long_sentences_make_short_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("streammetrics.tables.batching.BATCH_CHARACTERS", 1000)
    sizes, as_y_pred = [], aligned_text.as_y_pred

    def spy(template, predictions):
        sizes.append(len(predictions[0]))
        return as_y_pred(template, predictions)

    monkeypatch.setattr(aligned_text, "as_y_pred", spy)
    (path := tmp_path / "a.txt").write_text(("b" * 300 + "\n") * 5)
    scored = aligned_text.score_lines([path], [path], sm.ExactMatch(), "utf-8", lambda *_: None)
    assert (scored.count, sizes) == (5, [2, 2, 1])


def test_lines_are_taken_in_batches_of_a_limited_number_of_values(tmp_path, monkeypatch):
    monkeypatch.setattr("streammetrics.tables.formats.json_lines.BATCH_VALUES", 6)
    path, lines = tmp_path / "rows.jsonl", "".join(f'{{"y": 0, "p": {n}}}\n' for n in range(10))
    path.write_text(lines)
    assert sm.evaluate(path, sm.MAE(), y_true="y", y_pred="p").result() == 4.5
    path.write_text(lines + '{"y": 0}')
    with pytest.raises(sm.InputError, match="row 11, column 'p'"):
        sm.evaluate(path, sm.MAE(), y_true="y", y_pred="p")

import pytest

import streammetrics as sm
from streammetrics.tables.formats import content


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv", "y,p\n1,"), ("a.jsonl", '{"y": 1, "p": 1}\n{"y": 1, "p": ')]
)
def test_a_line_without_an_end_is_refused(name, start, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "LONGEST_LINE", 1000)
    (tmp_path / name).write_text(start + "1" * 2000)
    with pytest.raises(sm.InputError, match="row 2: this line has over 1,000 characters"):
        sm.evaluate(tmp_path / name, sm.MAE(), y_true="y", y_pred="p")

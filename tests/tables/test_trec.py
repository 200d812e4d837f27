import gzip

import pytest

import streammetrics as sm
from streammetrics.tables.trec import score_runs

QRELS = "1 0 a 1\n2 0 b 1\n"
RUN = "1 Q0 a 1 2.0 mine\n2 Q0 a 1 2.0 mine\n2 Q0 b 2 1.0 mine\n"


@pytest.fixture
def score(tmp_path):
    def score(content, name="run"):
        (tmp_path / "qrels").write_text(QRELS)
        (tmp_path / name).write_bytes(content)
        return score_runs(tmp_path / "qrels", [tmp_path / name], sm.MRR(), "utf-8")[0].result()

    return score


def test_runs_are_decoded_like_any_other_file(score):
    joined = "".join(f"\ufeff{line}\r\n" for line in RUN.splitlines()).encode()
    assert score(joined) == score(gzip.compress(joined), "run.gz") == 0.75
    with pytest.raises(sm.InputError, match=r"run, row 4: this is not utf-8 text.*--encoding"):
        score(f"{RUN}2 Q0 café 3 0.5 mine\n".encode("cp1252"))


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_long_line_is_refused(score, end):
    with pytest.raises(sm.InputError, match="row 4: this line has over 100,000 characters"):
        score(f"{RUN}2 Q0 {'c' * 100_000} 3 0.5 mine{end}".encode())

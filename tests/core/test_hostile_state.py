import random
import signal
import subprocess
import sys
import time
import tracemalloc

import msgspec
import pytest

import streammetrics as sm
from tests import catalog
from tests.freeze import filled
from tests.hostile import checkpoints, load_and_use, resume_and_use, sealed, tampered

encode = msgspec.msgpack.encode


def test_every_truncation_and_changed_byte_is_refused(tmp_path):
    state = filled(sm.Grouped(sm.Collection([sm.ROCAUC(nan_policy="omit")])), "binary scores")
    state.save(tmp_path / "state.sm", metadata={"offset": 7})
    data = (tmp_path / "state.sm").read_bytes()
    damaged = [data + b"\0", *(data[:length] for length in range(len(data)))]
    for place, byte in enumerate(data):
        for flip in (1, 0x10, 0x80, 0xFF):
            damaged.append(data[:place] + bytes([byte ^ flip]) + data[place + 1 :])
    for each in damaged:
        with pytest.raises(sm.StateError):
            sm.from_bytes(each)


def test_a_newer_version_says_upgrade():
    with pytest.raises(sm.StateError, match=r"version 2.*upgrade"):
        sm.from_bytes(sealed(b"whatever it holds", version=2))


def nested_identity(depth):
    identity = ["mae", {}]
    for _ in range(depth):
        identity = ["grouped", {"metric": identity}]
    return identity


ONE_ROW = [1, 0, 0, 1, 0]
IMPOSSIBLE = {
    "a negative count": encode([["mae", {}], [[-1, 0, 0, 0, 0], [[0, b"\0"]]]]),
    "weight without rows": encode([["mae", {}], [[0, 0, 0, 1, 0], [[0, b"\0"]]]]),
    "a negative sum of errors": encode([["mae", {}], [ONE_ROW, [[1074, b"\xff"]]]]),
    "a huge exponent": encode([["mae", {}], [ONE_ROW, [[2**62, b"\1"]]]]),
    "a huge setting": encode([["calibration_error", {"bins": 10**12}], None]),
    "an unknown setting": encode([["mae", {"colour": "red"}], None]),
    "an unknown class": encode([["antigravity.fly", {}], None]),
    "an abstract class": encode([["streammetrics.core.metric.Metric", {}], None]),
    "deep wrappers": encode([nested_identity(100), None]),
    "deep lists": b"\x91" * 1_000_000,
    "a huge array": b"\xdd\xff\xff\xff\xff",
    "huge arrays in arrays": b"\xdc\xff\xff" * 30_000,
    "a huge map": b"\xdf\xff\xff\xff\xff",
    "huge bytes": b"\xc6\xff\xff\xff\xff",
    "an extension type": b"\xd4\x05\x00",
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_impossible_content_is_refused_in_little_memory(case):
    data = sealed(IMPOSSIBLE[case])
    tracemalloc.start()
    try:
        with pytest.raises(sm.StateError):
            sm.from_bytes(data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2_000_000
    assert "antigravity" not in sys.modules


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.sm").open("wb") as file:
        file.write(sm.MAE().to_bytes())
        file.truncate(2**33)  # sparse
    with pytest.raises(sm.StateError, match="extra bytes"):
        sm.load(tmp_path / "huge.sm")


@pytest.mark.parametrize(("accumulator", "kind"), catalog.all_cases(), ids=catalog.case_id)
def test_tampered_content_is_refused_or_works(accumulator, kind):
    state, chance = filled(accumulator, kind).to_bytes()[28:-4], random.Random(0)
    assert load_and_use(state)
    assert not all([load_and_use(tampered(state, chance)) for _ in range(60)])  # noqa: C419


def test_a_tampered_checkpoint_is_refused_or_works(tmp_path):
    chance = random.Random(0)
    for checkpoint in checkpoints(tmp_path):
        assert resume_and_use(checkpoint, tmp_path)
        works = [resume_and_use(tampered(checkpoint, chance), tmp_path) for _ in range(200)]
        assert works.count(False) > 50


SAVING_FOREVER = """
import sys, streammetrics as sm
states = [sm.MAE().update(0, error) for error in (1, 2)]
for round in range(10**6):
    states[round % 2].save(sys.argv[1], metadata={"ballast": bytes(2**22)})
    print(flush=True)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("delay", [0.001, 0.003, 0.006, 0.011, 0.02])
def test_a_kill_during_save_leaves_the_old_file_or_the_new(tmp_path, delay):
    command = [sys.executable, "-c", SAVING_FOREVER, tmp_path / "state.sm"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as saver:
        saver.stdout.readline()
        time.sleep(delay)
        saver.kill()
    assert sm.load(tmp_path / "state.sm").result() in (1, 2)


@pytest.mark.parametrize(
    ("metric", "rows"),
    [
        (sm.TER(), ("a b", "a c")),
        (sm.QueryAUC(), ({"a"}, ["a", "b"])),
        (sm.MultiOutput(sm.F1(), average="samples"), ([[1, 0]], [[1, 1]])),
    ],
    ids=["ter", "query_auc", "samples"],
)
def test_a_ratio_whose_stored_denominator_is_the_smallest_float(metric, rows):
    document = msgspec.msgpack.decode(encode(metric.empty().update(*rows)._document()))
    document[1][1][-1] = 0, b"\x01"
    assert load_and_use(encode(document))

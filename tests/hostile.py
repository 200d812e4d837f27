"""Making states that pass the checksum, and what must hold for any that are accepted."""

import contextlib
import math
import struct
import warnings
import zlib

import msgspec

import streammetrics as sm
from streammetrics.core.accumulator import STORED_CLASSES
from tests.freeze import FOLDER

encode, decode = msgspec.msgpack.encode, msgspec.msgpack.decode


def sealed(state, metadata=b"", version=1):
    body = struct.pack("<8sIQQ", b"\x89SMSTATE", version, len(state), len(metadata))
    body += state + metadata
    return body + struct.pack("<I", zlib.crc32(body))


def load_and_use(state):
    """Whether the MessagePack is accepted. If it is, it must be a working accumulator."""
    try:
        loaded = sm.from_bytes(sealed(state))
    except sm.StateError:
        return False
    with warnings.catch_warnings(action="ignore", category=sm.ResolutionWarning):
        assert sm.from_bytes(loaded.to_bytes()) == loaded
        try:
            loaded.records()
            loaded.merge(loaded).records()
        except (sm.LimitError, sm.MissingExtraError):
            pass
        except sm.StateError:  # Only its formula can judge a state, and loading runs none.
            if not _is_judged_when_read(loaded):
                raise
            return False
    return True


def _is_judged_when_read(accumulator):
    *outer, innermost = accumulator._layers()
    keeps_rows = any(isinstance(layer, sm.Rolling) for layer in outer)
    kinds = (sm.SumMetric, sm.Spearman) if keeps_rows else sm.SumMetric
    return any(isinstance(own.plain, kinds) for own in innermost._readings())


# Settings that are stored only when they are given, each with a kind of rows.
ADDED_SETTINGS = [
    (sm.ROCAUC(cuts=[0.25, 0.5], max_bins=8, nan_policy="omit"), "binary scores"),
    (sm.AveragePrecision(average="macro", from_logits=True, nan_policy="omit"), "class logits"),
    (sm.F1(threshold=0.5, from_logits=True, nan_policy="omit"), "binary scores"),
    (sm.LogLoss(clip=False, nan_policy="omit"), "binary scores"),
    (
        sm.WordErrorRate(lowercase=True, strip=True, strip_punctuation=True, nan_policy="omit"),
        "text",
    ),
    (sm.CharErrorRate(store_details=True, nan_policy="omit"), "text"),
    (sm.Jackknife(sm.MAE(nan_policy="omit"), 2, keep_own=True), "regression"),
]

ODD_VALUES = [None, True, -1, 0, 1, 2, 2**62, 2**63 - 1, 2**64 - 1, -(2**63)]
ODD_VALUES += [0.5, math.nan, math.inf, "", "a", b"", [], {}]


def places(node):
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for key, child in children:
        yield node, key
        if isinstance(child, list | dict):
            yield from places(child)


def _library_classes():
    """Tests define more, in an order that differs between runs."""
    classes = STORED_CLASSES.items()
    return sorted(name for name, cls in classes if cls.__module__.startswith("streammetrics."))


def tampered(state, chance):
    document = decode(state)
    holder, key = chance.choice(list(places(document)))
    value = holder[key]
    if isinstance(value, bytes) and value and chance.random() < 0.8:
        place = chance.randrange(len(value))
        holder[key] = (
            value[:place] + bytes([chance.choice([0, 1, 0x7F, 0xFF])]) + value[place + 1 :]
        )
    elif isinstance(value, str) and value in STORED_CLASSES and chance.random() < 0.8:
        holder[key] = chance.choice(_library_classes())
    elif isinstance(value, list) and value and chance.random() < 0.7:
        holder[key] = chance.choice([value[1:], value[::-1], value + value[-1:]])
    else:
        holder[key] = chance.choice(ODD_VALUES)
    return encode(document)


def unsealed(path):
    """A file's state and metadata, as one MessagePack list."""
    data = path.read_bytes()
    end = 28 + int.from_bytes(data[12:20], "little")
    return b"\x92" + data[28:end] + data[end:-4]


def write_sealed(path, both):
    """Undoes `unsealed`. What is not a list of two is written as it is."""
    with contextlib.suppress(msgspec.DecodeError, RecursionError):
        both = sealed(
            *map(bytes, msgspec.msgpack.decode(both, type=tuple[msgspec.Raw, msgspec.Raw]))
        )
    path.write_bytes(both)


def checkpoints(folder):
    """The first release's, and one that has everything which was added since."""
    monitor = sm.Monitor(
        sm.Jackknife(sm.Accuracy(), 2),
        60,
        10,
        timeout=20,
        default_label="a",
        max_ahead=1e10,
        on_prediction=sm.Categories(),
        corrections=600,
    )
    monitor.log_predictions([1, 2], ["a", "b"], time=[1, 30], group="de", sample_weight=0.5, key=7)
    monitor.log_prediction("held", "a", time=1e10, group="fr")
    monitor.log_prediction(3, "a", time=31, group="fr")
    monitor.log_labels([3, 4], ["a", "b"])
    monitor.log_label("in a run", "b", time=1e10)
    monitor.save(folder / "monitor.sm")
    return [unsealed(FOLDER / "v1/monitor.checkpoint"), unsealed(folder / "monitor.sm")]


def resume_and_use(checkpoint, folder):
    """Whether the checkpoint is accepted. If it is, it must be a working monitor."""
    write_sealed(path := folder / "monitor.sm", checkpoint)
    try:
        monitor = sm.Monitor.load(path)
    except sm.StateError:
        return False
    for id, time in [("waits", 20), (1, 32), (2, 32), (4, 33), ("later", 500)]:
        with contextlib.suppress(sm.StreamMetricsError):
            monitor.log_label(id, "a", time=time)
        with contextlib.suppress(sm.StreamMetricsError):
            monitor.log_prediction(id, "a", time=time, group="de")
            monitor.snapshot(at=time + 30).records()
    monitor.coverage()
    monitor.save(path)
    assert sm.Monitor.load(path).counts() == monitor.counts()
    return True

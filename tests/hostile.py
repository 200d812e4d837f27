"""Making states that pass the checksum, and what must hold for any that are accepted."""

import struct
import warnings
import zlib

import streammetrics as sm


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
    return True

"""The outer layer of the state format: a header, two MessagePack documents and a checksum."""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streammetrics.errors import LimitError, StateError
from streammetrics.states.stored import malformed, parse, require

MAGIC = b"\x89SMSTATE"
VERSION = 1
LARGEST_STATE = 2**32

_HEADER = struct.Struct("<8sIQQ")  # magic, version, and the lengths of state and metadata
_CHECKSUM = struct.Struct("<I")
_ENCODER = msgspec.msgpack.Encoder(order="deterministic")

HEADER_SIZE = _HEADER.size


class Contents(NamedTuple):
    document: object
    metadata: dict[str, Any]


def encode(document: object) -> bytes:
    return _ENCODER.encode(document)


def encode_list(length: int, chunks: Iterable[Sequence[object]]) -> msgspec.Raw:
    """A long list, a chunk at a time, so that other threads get their turn in between."""
    pieces = [_list_header(length)]
    pieces += (encode(chunk)[len(_list_header(len(chunk))) :] for chunk in chunks)
    return msgspec.Raw(b"".join(pieces))


def _list_header(length: int) -> bytes:
    encoded = encode([None] * length)
    return encoded[: len(encoded) - length]


def seal(document: object, metadata: Mapping[str, Any] | None = None) -> bytes:
    state = encode(document)
    extra = _encode_metadata(metadata) if metadata else b""
    if len(state) + len(extra) > LARGEST_STATE:
        raise LimitError(
            f"The state is past the limit of {LARGEST_STATE:,} bytes. Save it in parts."
        )
    header = _HEADER.pack(MAGIC, VERSION, len(state), len(extra))
    checksum = zlib.crc32(extra, zlib.crc32(state, zlib.crc32(header)))
    return b"".join([header, state, extra, _CHECKSUM.pack(checksum)])


def check_header(start: bytes, size: int) -> int:
    """The length of the state, if a header fits data of this size. It needs no more than that."""
    if not (start and MAGIC.startswith(start[: len(MAGIC)])):
        raise StateError("This is not a streammetrics state. Pass what save() or to_bytes() wrote.")
    if len(start) < _HEADER.size:
        raise StateError("The state is cut short. Restore it from a good copy.")
    _, version, state_length, metadata_length = _HEADER.unpack_from(start)
    if version > VERSION:
        raise StateError(
            f"The state has format version {version}, and this release reads up to {VERSION}. "
            "Unless the state is damaged, upgrade streammetrics."
        )
    require(version > 0, "there is no format version 0")
    require(state_length + metadata_length <= LARGEST_STATE, "it is past the limit of 4 GiB")
    if size != _HEADER.size + state_length + metadata_length + _CHECKSUM.size:
        raise StateError("The state is cut short or has extra bytes. Restore it from a good copy.")
    return int(state_length)


def unseal(data: bytes) -> Contents:
    end = _HEADER.size + check_header(data, len(data))
    body = memoryview(data)[: -_CHECKSUM.size]
    if (zlib.crc32(body),) != _CHECKSUM.unpack_from(data, len(body)):
        raise StateError(
            "The state is damaged: its checksum is wrong. Restore it from a good copy."
        )
    metadata = parse(decode(body[end:]), dict[str, Any]) if end < len(body) else {}
    return Contents(decode(body[_HEADER.size : end]), metadata)


def decode(data: bytes | memoryview) -> object:
    try:
        # Skimming first proves that every declared length is real before any is allocated.
        msgspec.msgpack.decode(data, type=msgspec.Raw)
        return msgspec.msgpack.decode(data)
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise malformed(error) from None


def _unboxed(value: object) -> object:
    if not isinstance(value, np.integer | np.float64):
        raise TypeError(f"found {type(value).__name__}.")
    return value.item()


def _encode_metadata(metadata: Mapping[str, Any]) -> bytes:
    try:
        # What comes encoded is the library's own, and may be too large to read back here.
        unproven = {k: None if isinstance(v, msgspec.Raw) else v for k, v in dict(metadata).items()}
        parse(decode(msgspec.msgpack.encode(unproven, enc_hook=_unboxed)), dict[str, Any])
        return msgspec.msgpack.encode(dict(metadata), enc_hook=_unboxed)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise StateError(
            f"metadata must map strings to plain data such as numbers, strings and lists: {error}"
        ) from None

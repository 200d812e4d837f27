"""Reading stored state. Only classes that are already defined are ever made."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from streammetrics.core import envelope
from streammetrics.core.accumulator import STORED_CLASSES, Accumulator, import_own_classes
from streammetrics.core.files import FilePath
from streammetrics.errors import InputWarning, StateError, StreamMetricsError, warn
from streammetrics.states.stored import parse, require
from streammetrics.values.scalars import quote

_DEEPEST_NESTING = 8


def from_bytes(data: bytes | bytearray | memoryview) -> Any:
    """The accumulator whose `to_bytes()` gave `data`."""
    if not isinstance(data, bytes | bytearray | memoryview):
        raise StateError(
            f"from_bytes() needs bytes, not {type(data).__name__}. For a path, load()."
        )
    return _opened(envelope.unseal(bytes(data)))


def load(path: FilePath) -> Any:
    """The accumulator that `save` wrote to `path`."""
    return _opened(read_file(path))


def _opened(contents: envelope.Contents) -> Accumulator:
    accumulator = restore(contents.document)
    if lag := checkpoint_lag(contents.metadata):
        warn(
            InputWarning(
                f"This is a Monitor's checkpoint, and its last {lag:g} seconds hold only the rows "
                "whose labels came early. For its results, use Monitor.load(path).snapshot()."
            )
        )
    return accumulator


def checkpoint_lag(metadata: Mapping[str, Any]) -> float | None:
    """In seconds; None unless a `Monitor` wrote the metadata."""
    match metadata.get("monitor"):
        case [{"lag": float(lag) | int(lag), "max_pending": _}, [*_]]:
            return lag
    return None


def load_metadata(path: FilePath) -> dict[str, Any]:
    """The metadata that `save` wrote to `path`."""
    return read_file(path).metadata


def is_state(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(envelope.MAGIC)) == envelope.MAGIC


def read_file(path: FilePath) -> envelope.Contents:
    with Path(path).open("rb") as file:
        start = file.read(envelope.HEADER_SIZE)
        if Path(path).is_file():  # before reading what may be a huge data file
            envelope.check_header(start, os.fstat(file.fileno()).st_size)
        return envelope.unseal(start + file.read())


def restore(document: object) -> Accumulator:
    identity, state = parse(document, tuple[Any, Any])
    with as_state_errors():
        encoded = msgspec.msgpack.encode(identity)
        accumulator = _template(encoded, tuple(STORED_CLASSES.values())).empty()
        accumulator._load(state)
    return accumulator


@contextmanager
def as_state_errors(*kept: type[StreamMetricsError]) -> Iterator[None]:
    """Stored settings and rows that would be refused from a caller mean an impossible state."""
    unchanged: tuple[type[Exception], ...] = (StateError, *kept)
    try:
        yield
    except unchanged:
        raise
    except StreamMetricsError as error:
        raise StateError(f"The state is impossible: {error}") from None


@lru_cache(maxsize=4)
def _template(encoded_identity: bytes, classes: object) -> Accumulator:
    """Checking settings costs as much as loading a shard. `classes` may be defined anew."""
    return _build(envelope.decode(encoded_identity), depth=0)


def _build(identity: object, depth: int) -> Accumulator:
    require(depth < _DEEPEST_NESTING, "wrappers nest too deeply")
    name, settings = parse(identity, tuple[str, dict[str, Any]])
    if name not in STORED_CLASSES:
        import_own_classes()
    if name not in STORED_CLASSES:
        raise StateError(
            f"The state holds the unknown class {quote(name)}. If it is your own metric, import it "
            "before loading (--import); otherwise upgrade streammetrics."
        )
    try:
        return STORED_CLASSES[name]._from_stored(settings, partial(_build, depth=depth + 1))
    except (TypeError, RecursionError) as error:
        raise StateError(f"The state's settings do not fit this release: {error}") from None

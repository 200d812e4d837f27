"""What every state needs to write plain data and to check it when reading it back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.arrays.keys import Key
from streammetrics.batch._batch import is_plain_key
from streammetrics.errors import StateError
from streammetrics.values.scalars import Label

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
PackedWeights: TypeAlias = tuple[bytes, bytes]


def require(condition: object, problem: str) -> None:
    if not condition:
        raise StateError(f"The state is impossible: {problem}. Restore it from a good copy.")


def malformed(cause: Exception) -> StateError:
    return StateError(f"The state is malformed: {cause}. Restore it from a good copy.")


def parse(data: object, shape: Any) -> Any:
    """`data`, checked against a type."""
    try:
        return msgspec.convert(data, shape, builtin_types=(bytes,))
    except msgspec.ValidationError as error:
        raise malformed(error) from None


def stored_key(data: Any) -> Key:
    key: Key = tuple(data) if isinstance(data, list) else data
    require(is_plain_key(key), "a group or an id is not valid")
    return key


def unpack_array(data: bytes, dtype: str, size: int | None = None) -> Array:
    """It may share the memory of `data`, and so be read-only."""
    stored = np.dtype(dtype)
    found, rest = divmod(len(data), stored.itemsize)
    require(rest == 0 and size in (None, found), "an array has the wrong length")
    return np.frombuffer(data, stored).astype(stored.newbyteorder("="), copy=False)


def pack_weights(weights: Array) -> PackedWeights:
    """Rows of (whole, fraction) as two arrays; unweighted rows leave the second empty."""
    whole, fraction = weights.astype("<u8").T
    return whole.tobytes(), fraction.tobytes() if fraction.any() else b""


def unpack_weights(packed: PackedWeights, size: int) -> tuple[Array, Array]:
    """The whole parts and the fractions."""
    whole, fraction = packed
    wholes = unpack_array(whole, "<u8", size)
    return wholes, unpack_array(fraction, "<u8", size) if fraction else np.zeros(size, np.uint64)


def unpack_units(packed: PackedWeights, size: int) -> list[int]:
    """The weights in units of 2**-64."""
    wholes, fractions = unpack_weights(packed, size)
    return [a << 64 | b for a, b in zip(wholes.tolist(), fractions.tolist(), strict=True)]


def as_floats(weights: Array) -> Array:
    return np.asarray(weights[..., 0] + weights[..., 1] / 2.0**64)


def require_sorted(labels: Sequence[Label]) -> None:
    require(len(set(map(type, labels))) <= 1, "labels mix strings and numbers")
    require(all(a < b for a, b in pairwise(labels)), "labels are out of order")  # type: ignore[operator]

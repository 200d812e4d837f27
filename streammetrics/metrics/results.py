"""What the results that are more than a number have in common."""

import dataclasses
from typing import Any

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class ArrayResult:
    """A dataclass whose arrays are read-only and compare by value."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return all(
            np.array_equal(mine, theirs, equal_nan=True)
            if isinstance(mine, np.ndarray)
            else repr(mine) == repr(theirs)  # so that NaN equals NaN
            for mine, theirs in zip(
                fields_of(self).values(), fields_of(other).values(), strict=True
            )
        )


def fields_of(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}

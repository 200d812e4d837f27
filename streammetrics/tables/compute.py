"""`pyarrow.compute`, imported on first use, since that takes longer than scoring many files."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(import_module("pyarrow.compute"), name)

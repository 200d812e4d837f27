"""Importing optional dependencies."""

import importlib
from typing import Any

from streammetrics.errors import MissingExtraError


def import_extra(module: str, extra: str) -> Any:
    """Import a module, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which comes with streammetrics[{extra}]. "
            f'In a clone of streammetrics, run: pip install ".[{extra}]"'
        ) from error

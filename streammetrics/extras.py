"""Importing optional dependencies."""

import importlib
import sys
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


def start_pyarrow_alone() -> None:
    """For a process that gives pyarrow nothing from pandas.

    pyarrow imports pandas at its first conversion, only to recognize pandas's values. That takes
    longer than most jobs, so pandas is hidden for that one moment.
    """
    pyarrow = import_extra("pyarrow", "files")
    sys.meta_path.insert(0, hider := _PandasHider())
    try:
        pyarrow.array([0]).to_numpy()
    finally:
        sys.meta_path.remove(hider)


class _PandasHider:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)

"""`--import`: the modules that define a user's own metrics."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from streammetrics.core.accumulator import default_name
from streammetrics.core.metric import Metric
from streammetrics.errors import SettingError


def import_metrics(names: Sequence[str]) -> dict[str, type[Metric]]:
    """The metrics that these modules define or import, by name."""
    found: dict[str, type[Metric]] = {}
    for module in map(_imported, names):
        for cls in filter(_is_users_metric, vars(module).values()):
            if (holder := found.setdefault(default_name(cls), cls)) is not cls:
                raise SettingError(
                    f"{holder!r} and {cls!r} are both called {default_name(cls)}. Give one a name "
                    'of its own, as in class Cost(SumMetric, name="refund_cost").'
                )
    return found


def _is_users_metric(value: object) -> bool:
    if not (isinstance(value, type) and issubclass(value, Metric)):
        return False
    return not inspect.isabstract(value) and not value.__module__.startswith("streammetrics.")


def _imported(name: str) -> ModuleType:
    """A file is found through `sys.path`, so that the processes of --jobs find it too."""
    file = Path(name).resolve() if name.endswith(".py") else None
    if file and not file.is_file():
        raise SettingError(f"--import {name}: there is no such file.")
    if file and "." in file.stem:
        raise SettingError(f"--import {name}: a module's name cannot hold a dot. Rename the file.")
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)  # Last, so that no file there replaces an installed module.
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(file.stem if file else name)
    except (Exception, SystemExit) as error:  # An exit with status 0 would pass any gate.
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name == "<module>"]
        place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise SettingError(f"--import {name}: {type(error).__name__}: {error}{place}") from error
    if file and Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise SettingError(
            f"--import {name}: another module is called {file.stem} already. Rename the file."
        )
    return module

"""Metrics as typed on the command line, such as `f1(threshold=0.5)`. Nothing is evaluated."""

import ast
import difflib
import inspect
import math
import re
import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias, cast

import streammetrics
from streammetrics.core.accumulator import (
    STORED_CLASSES,
    Accumulator,
    import_own_classes,
    short_name,
)
from streammetrics.errors import InputWarning, SettingError
from streammetrics.values.scalars import quote
from streammetrics.wrappers.elementwise import Elementwise
from streammetrics.wrappers.multi_output import MultiOutput

Classes: TypeAlias = Mapping[str, type[Accumulator]]

LONGEST_SPEC = 100_000
SHAPES: dict[str, Any] = {"elementwise": Elementwise, "multioutput": MultiOutput}

_WORDS = {"true": True, "false": False, "none": None, "nan": math.nan}
SHORT_NAMES = {"auc": "roc_auc", "wer": "word_error_rate", "cer": "char_error_rate"}


def metric_classes() -> dict[str, type[Accumulator]]:
    """The library's own metrics, by name."""
    import_own_classes()
    own = {
        name: cls
        for stored_as, cls in STORED_CLASSES.items()
        if (name := short_name(stored_as)) and cls.__module__.startswith("streammetrics.")
    }
    return {name: cls for name, cls in sorted(own.items()) if _is_metric(cls)}


def _is_metric(cls: Any) -> bool:
    is_concrete = cls in STORED_CLASSES.values() and not inspect.isabstract(cls)
    return is_concrete and "nan_policy" in inspect.signature(cls).parameters


def parse_metric(spec: str, own: Classes | None = None, /, **defaults: Any) -> Accumulator:
    """A name in `own`, the user's metrics, comes first, since the library may add the same."""
    if len(spec) > LONGEST_SPEC:
        raise SettingError(f"A metric cannot have over {LONGEST_SPEC:,} characters. Use Python.")
    try:
        tree = ast.parse(spec.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        tree = None
    try:
        return _metric(tree, own or {}, defaults)
    except (SettingError, TypeError) as error:
        raise SettingError(f"In the metric {quote(spec)}: {error}") from None


def _metric(tree: ast.expr | None, own: Classes, defaults: dict[str, Any]) -> Accumulator:
    name, arguments, keywords = _parts(tree)
    if (shape := SHAPES.get(_folded(name))) and arguments:
        inner = _metric(arguments[0], own, defaults)
        shaped: Accumulator = shape(inner, *map(_value, arguments[1:]), **keywords)
        return shaped
    if shape:
        raise SettingError(f"name the metric inside it, as in {name}(f1).")
    positional = list(map(_value, arguments))
    if cls := {_folded(known): cls for known, cls in own.items()}.get(_folded(name)):
        if _folded(name) in map(_folded, metric_classes()):
            warnings.warn(
                f"{name} is taken from {cls.__module__}, though the library has a metric of that "
                "name too. To use both, give your class another name.",
                InputWarning,
                stacklevel=1,
            )
        return cls(*positional, **defaults | keywords)
    if order := re.fullmatch(r"rouge_?(\d{1,3})", name, re.IGNORECASE):
        name, positional = "rouge_n", [int(order[1]), *positional]
    elif _folded(name) == "rougesu":
        name, keywords = "rouge_s", {"unigrams": True} | keywords
    return _class_named(name, own)(*positional, **defaults | keywords)


def _parts(tree: ast.expr | None) -> tuple[str, list[ast.expr], dict[str, Any]]:
    match tree:
        case ast.Name(id=name):
            return name, [], {}
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=keywords):
            names = [str(keyword.arg) for keyword in keywords]
            if len(set(names)) == len(names):
                values = [_value(keyword.value) for keyword in keywords]
                return name, arguments, dict(zip(names, values, strict=True))
    raise SettingError("write a name, or a name with settings, each once: f1(average='macro').")


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Name(id="inf")):
            return -math.inf
        case ast.Name(id=word):  # A shell may have removed the quotes.
            return _WORDS.get(word.lower(), word)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return list(map(_value, items))
    raise SettingError("a setting must be a number, a word, a quoted string or a list of them.")


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


def _class_named(name: str, users: Classes) -> type[Accumulator]:
    for public in streammetrics.__all__:  # Most need only their own module to be imported.
        if _folded(public) == _folded(name) and _is_metric(own := getattr(streammetrics, public)):
            return cast(type[Accumulator], own)
    classes = metric_classes()
    by_folded = {_folded(known): cls for known, cls in classes.items()}
    if cls := by_folded.get(_folded(SHORT_NAMES.get(name.lower(), name))):
        return cls
    close = difflib.get_close_matches(name.lower()[:100], [*classes, *users], n=1)
    hint = f"Did you mean {close[0]}? " if close else ""
    raise SettingError(
        f"there is no such metric. {hint}`streammetrics list` shows them all, and --import adds "
        "your own."
    )

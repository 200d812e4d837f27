"""Numbers and names as text."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

from streammetrics.core.readings import Interval
from streammetrics.values.display import shown_name
from streammetrics.values.period_names import key_parts

LONGEST_TEXT = 300


def text(value: object) -> str:
    """Users' text, with what cannot be seen spelled out. Long names often differ at their ends."""
    whole, half = str(value), LONGEST_TEXT // 2
    return shown_name(whole if len(whole) <= LONGEST_TEXT else f"{whole[:half]}…{whole[-half:]}")


def number(value: float, sign: str = "") -> str:
    if math.isnan(value):
        return "undefined"
    if not value:
        return "0"
    return format(value, sign + (",.0f" if 999.95 <= abs(value) < 1e12 else "#.4g"))


def plain(value: object) -> str:
    """Any cell that is no score, such as a count or a setting."""
    match value:
        case bool():
            return str(value)
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if value.is_integer() and abs(value) < 1e12 else number(value)
        case tuple() | list():
            return ", ".join(map(plain, value))
    return "" if value == "" else text(value)


def span(ends: Interval, sign: str = "") -> str:
    return f"{number(ends[0], sign)} to {number(ends[1], sign)}"


def bounds(ends: Interval) -> str:
    """Rounded outwards, so that they still hold."""
    low, high = (
        float(Context(6, rounding).create_decimal(repr(float(end))))
        for end, rounding in zip(ends, (ROUND_FLOOR, ROUND_CEILING), strict=True)
    )
    return f"{low:#.6g} to {high:#.6g}"


def duration(seconds: float) -> str:
    """As it would be typed, in up to two units: 90s is "1m 30s"."""
    if 0 < seconds < 1:
        return f"{seconds * 1000:.0f}ms"
    rest, parts = round(max(seconds, 0)), list[tuple[int, str]]()
    for unit, size in (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)):
        count, rest = divmod(rest, size)
        parts += [(count, unit)] if count or parts else []
    return " ".join(f"{count}{unit}" for count, unit in parts[:2] if count) or "0s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def name_of(series: Iterable[tuple[str, Any]], *without: str) -> str:
    """As in `f1 [cat]`: the metric, then any model, output and label."""
    path = dict(series)
    rest = (key for level, key in path.items() if level not in ("metric", *without))
    return text(path["metric"]) + "".join(f" [{text(key)}]" for key in rest)


def group_name(group: Any) -> str:
    return ", ".join(map(text, key_parts(group)))

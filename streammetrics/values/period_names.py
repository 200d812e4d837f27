"""Group keys that name calendar periods, by the local ISO text of their first instants."""

import datetime as dt
import re
from collections.abc import Collection, Sequence
from typing import Any

_PERIOD = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d(:\d\d){0,2}(Z|[+-]\d\d(:\d\d){1,2}))?")


def key_parts(group: Any) -> tuple[Any, ...]:
    return group if isinstance(group, tuple) else (group,)


def key_of(parts: Sequence[Any]) -> Any:
    """Undo `key_parts`."""
    return parts[0] if len(parts) == 1 else tuple(parts)


def start_of(period: str) -> dt.datetime:
    """A date does not say its zone, so it counts as in UTC. That is enough to put it in order."""
    start = dt.datetime.fromisoformat(period)
    return start.replace(tzinfo=start.tzinfo or dt.UTC)


def period_starts(keys: Collection[Any]) -> dict[str, dt.datetime]:
    """Each period's start, in order of time; nothing unless all the keys are periods."""
    if not all(isinstance(key, str) and _PERIOD.fullmatch(key) for key in keys):
        return {}
    try:
        starts = {key: start_of(key) for key in sorted(keys)}
    except ValueError:
        return {}
    if not all(1000 <= start.year < 9000 for start in starts.values()):
        return {}  # Such dates stand for "never", and would not fit on an axis.
    return dict(sorted(starts.items(), key=lambda item: item[1]))


def unit_of(periods: Collection[str]) -> str:
    """The longest that they all are the starts of."""
    starts = list(map(start_of, periods))
    if any(len(period) > len("2026-06-24") for period in periods):
        return "hour"
    if all(start.day == 1 for start in starts):
        return "month"
    return "day" if any(start.weekday() for start in starts) else "week"

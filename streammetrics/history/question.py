"""What is asked of a history: which states, and how they are grouped."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from streammetrics.errors import InputError, SettingError, StateError
from streammetrics.forms.features import category_of
from streammetrics.history.database import EARLIEST, LATEST, Place
from streammetrics.history.layout import MOST_KEYS, Layout, checked_name, listed, rolled_up
from streammetrics.states.stored import stored_key
from streammetrics.values.period_names import key_of
from streammetrics.values.scalars import UnusableValueError, quote
from streammetrics.wrappers.collection import MOST_MEMBERS

MOST_VALUES = 100_000  # of one key in `where`

Choices = dict[str, list[str]]  # a question as text, under the names of the command's options
NAMES = "start", "stop", "every", "by", "where", "metric"


class Question(NamedTuple):
    """The arguments of `History.get`."""

    start: Any = None
    stop: Any = None
    every: Any = None
    by: Any = ()
    where: Any = None
    metrics: Any = None


class Choice:
    """A question, checked against a history's layout."""

    def __init__(self, question: Question, layout: Layout) -> None:
        start, stop, self.every, by, where, metrics = question
        self.layout = layout
        self.start = EARLIEST if start is None else layout.boundary("start", start)
        self.stop = LATEST if stop is None else layout.boundary("stop", stop)
        if self.start > self.stop:
            raise SettingError(f"start is {quote(start)}, which is after stop, {quote(stop)}.")
        if self.every is not None and self.every not in layout.longer_periods:
            raise SettingError(
                f"every (--every) is {quote(self.every)}, but the history's {layout.every}s add up "
                f"only to: {', '.join(layout.longer_periods)}."
            )
        names = listed("by", () if by is None else by, MOST_KEYS)
        self.by = [layout.position_of_key(name, "by") for name in names]
        if len(set(self.by)) < len(self.by):
            raise SettingError("by (--by) names a key twice. Name each once.")
        self.where = self._read_where({} if where is None else where)
        self.needs_no_keys = not (self.by or self.where)
        self.metrics = None if metrics is None else _metric_names(metrics)

    @property
    def key_names(self) -> list[str]:
        return [self.layout.keys[position] for position in self.by]

    def keys_in(self, text: str) -> tuple[Any, ...]:
        return _read_keys(text, 0 if self.needs_no_keys else len(self.layout.keys))

    def takes(self, place: Place) -> bool:
        return all(str(self.keys_in(place.keys)[at]) in own for at, own in self.where.items())

    def groups_of(self, places: list[Place]) -> list[Any]:
        """Numbers become text where one key has both, as they do in a table."""
        known = {place.keys: self.keys_in(place.keys) for place in places}
        are_mixed = {at: len({type(own[at]) for own in known.values()}) > 1 for at in self.by}
        chosen = {
            text: tuple(
                str(keys[at]) if is_mixed else keys[at] for at, is_mixed in are_mixed.items()
            )
            for text, keys in known.items()
        }
        period_of = cache(lambda period: (rolled_up(period, self.every),) if self.every else ())
        return [key_of(period_of(place.period) + chosen[place.keys]) for place in places]

    def _read_where(self, where: Any) -> dict[int, dict[str, Any]]:
        """By a key's position, each value as it was given, under each of its spellings."""
        if not isinstance(where, Mapping):
            raise SettingError(f"where is {quote(where)}, but it must be like {{'country': 'br'}}.")
        found: dict[int, dict[str, Any]] = {}
        for name, given in where.items():
            spellings = found.setdefault(self.layout.position_of_key(name, "where"), {})
            for value in listed("where", given, MOST_VALUES):
                spellings |= dict.fromkeys(_spellings(value), value)
        return found


@lru_cache(2**16)
def _read_keys(text: str, width: int) -> tuple[Any, ...]:
    with suppress(ValueError, TypeError, RecursionError):
        if len(keys := json.loads(text)) == width:
            return tuple(map(stored_key, keys))
    raise StateError("A group's keys are damaged. Restore the file from a good copy.")


def _spellings(value: Any) -> set[str]:
    """Typed text may stand for a number, a truth value or a time, as in a file."""
    with suppress(UnusableValueError, InputError):
        standard = category_of(value)
        if spellings := {own for own in (value, standard) if isinstance(own, str)}:
            return spellings
    raise SettingError(f"where has the value {quote(value)}, but a key is text or a whole number.")


def _metric_names(metrics: Any) -> list[str]:
    if not (names := listed("metrics", metrics, MOST_MEMBERS)):
        raise SettingError("metrics is empty. Name some, or leave it out.")
    return [checked_name("metrics", name) for name in names]


def question_of(choices: Choices) -> Question:
    for name in (name for name in choices if name not in NAMES):
        raise SettingError(f"There is no choice {quote(name)}. There are: {', '.join(NAMES)}.")
    for name in (name for name in NAMES[:3] if len(set(choices.get(name, ()))) > 1):
        raise SettingError(f"{name} is given twice. Give it once.")
    start, stop, every = (next(iter(choices.get(name, ())), None) for name in NAMES[:3])
    where = _where(choices.get("where", ()))
    return Question(start, stop, every, choices.get("by", ()), where, choices.get("metric") or None)


def _where(conditions: Iterable[str]) -> dict[str, list[str]]:
    """Several values of one key are alternatives."""
    where: dict[str, list[str]] = {}
    for condition in conditions:
        key, has_value, value = condition.partition("=")
        if not has_value:
            raise SettingError(f"where is {quote(condition)}, but it must be like country=br.")
        where.setdefault(key, []).append(value)
    return where

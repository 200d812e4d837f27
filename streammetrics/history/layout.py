"""How a history's states are keyed: by which periods, in which zone, and by what else."""

import datetime as dt
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.checks import at_most
from streammetrics.core.structure import has_layer, has_window
from streammetrics.errors import InputWarning, SettingError, warn
from streammetrics.tables.names import folded
from streammetrics.tables.periods import Every, Periods, first_day, read_zone
from streammetrics.tables.time_text import read_time_text
from streammetrics.values.period_names import key_parts, period_starts, start_of
from streammetrics.values.scalars import UnusableValueError, is_scalar, plain_scalar, quote
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.grouped import Grouped, grouped_view

LONGEST_NAME, MOST_KEYS = 1000, 16

_ADDS_UP_TO: dict[str, tuple[str, ...]] = {
    "hour": ("hour", "day", "week", "month"),
    "day": ("day", "week", "month"),
    "week": ("week",),
    "month": ("month",),
}
_LONGER_PERIODS = (
    "The state's periods are all Mondays or all firsts of a month, but are stored as days. If it "
    'was scored by week or month, score it with every="day" and store it again.'
)
_LONGEST_PERIOD = 32 * 86_400  # seconds


@dataclass(frozen=True)
class Layout:
    every: Every
    tz: str
    keys: tuple[str, ...]

    @classmethod
    def of(cls, every: Any, tz: Any, keys: Any) -> Self:
        """From a caller's arguments, which it checks."""
        names = tuple(checked_name("keys", key) for key in listed("keys", keys, MOST_KEYS))
        if len(set(map(folded, names))) < len(names):
            raise SettingError(f"keys is {quote(names)}, but no name may come twice.")
        layout = cls(every, "UTC" if tz is None else tz, names)
        layout.periods  # noqa: B018 - It checks the other two.
        return layout

    def __str__(self) -> str:
        by = f" by {', '.join(map(quote, self.keys))}" if self.keys else " without other keys"
        return f"{self.every}s in {self.tz}{by}"

    @property
    def periods(self) -> Periods:
        return Periods(self.every, read_zone(self.tz), max_groups=1)

    @property
    def longer_periods(self) -> tuple[str, ...]:
        """Those that its own add up to, its own first."""
        return _ADDS_UP_TO[self.every]

    def is_like(self, other: Self) -> bool:
        mine, theirs = ((own.periods, *map(folded, own.keys)) for own in (self, other))
        return mine == theirs

    def check_groups(self, state: Any) -> None:
        """That they are keyed as this says, as far as their keys can show it."""
        groups = list(map(key_parts, grouped_view(state) or ()))
        if groups and len(groups[0]) != 1 + len(self.keys):
            raise SettingError(
                f"The state has groups such as {quote(groups[0])}, which do not fit {self}. "
                "A group is a period and then a value for each of keys=, so name those."
            )
        for period in dict.fromkeys(group[0] for group in groups):
            if not period_starts([period]) or self._period_at(self._instant(period)) != period:
                raise SettingError(
                    f"The state has the period {quote(period)}, which is not one of the "
                    f"{self.every}s in {self.tz}. Pass the every= and tz= that it was scored with."
                )
        starts = list(map(start_of, {group[0] for group in groups}))
        look_longer = not any(own.weekday() for own in starts) or all(
            own.day == 1 for own in starts
        )
        if self.every == "day" and len(starts) > 2 and look_longer:
            warn(InputWarning(_LONGER_PERIODS))

    def position_of_key(self, name: Any, argument: str) -> int:
        with suppress(ValueError):
            return list(map(folded, self.keys)).index(folded(name))
        raise SettingError(
            f"{argument} (--{argument}) names {quote(name)}, but the history has {self}."
        )

    def boundary(self, argument: str, time: Any) -> int:
        """The position of the period that starts at this time."""
        moment = self._moment(argument, time)
        second = int(moment.replace(microsecond=0).timestamp())
        period = self._period_at(second)
        if moment.microsecond or self._period_at(second - 1) == period:
            later = range(second, second + _LONGEST_PERIOD)
            end = later[bisect_left(later, True, key=lambda own: self._period_at(own) != period)]
            raise SettingError(
                f"{argument} is {moment.isoformat()}, inside the {self.every} from {period} to "
                f"{self._period_at(end)} in {self.tz}. A period cannot be cut, so name either end."
            )
        return position_of(period)

    def _moment(self, argument: str, given: Any) -> dt.datetime:
        time = given.astype("M8[us]").item() if isinstance(given, np.datetime64) else given
        if isinstance(time, str) and len(time) <= LONGEST_NAME:
            with suppress(UnusableValueError):
                time = read_time_text(time, None)
        if not isinstance(time, dt.date) or not 1 < time.year < 5000:
            raise SettingError(
                f"{argument} is {quote(given)}, but it must be a date or a time before the year "
                "5000, such as 2026-03-29 or 2026-03-29T14:00."
            )
        zone = self.periods.zone
        if not isinstance(time, dt.datetime):
            return dt.datetime.combine(time, dt.time(), zone)
        moment = dt.datetime.combine(time.date(), time.time(), time.tzinfo or zone)
        second = moment.replace(fold=1)
        if not time.tzinfo and self.every == "hour" and moment.timestamp() < second.timestamp():
            raise SettingError(
                f"{argument} is {quote(given)}, which comes twice in {self.tz}. Name "
                f"{moment.isoformat()} or {second.isoformat()}."
            )
        return moment

    def _instant(self, period: str) -> int:
        start = dt.datetime.fromisoformat(period)
        return int(start.replace(tzinfo=start.tzinfo or self.periods.zone).timestamp())

    def _period_at(self, second: int) -> str:
        return self.periods.name_at(second)


def check_template(state: Any) -> None:
    if not isinstance(state, Accumulator):
        raise SettingError(f"state is {quote(state)}, but it must be an accumulator.")
    if has_window(state) or has_layer(state, Fading):
        raise SettingError(
            "A history keeps all rows of each period, so it takes no window or fading. Score "
            "the metric inside it by period, with time= and every= (--time, --every)."
        )
    if not has_layer(state, Grouped):
        raise SettingError(
            f"{state.empty()!r} has no periods. Score it with time= and every= (--time, "
            "--every). For a fairness metric, store the rates that it compares, by group."
        )


def position_of(period: str) -> int:
    """It depends on the name alone, so a change to a zone's rules moves no stored period."""
    return int(start_of(period).timestamp())


def rolled_up(period: str, every: str) -> str:
    """The longer period that holds this one."""
    return period if every == "hour" else first_day(dt.date.fromisoformat(period[:10]), every)


def listed(argument: str, given: Any, most: int) -> list[Any]:
    """One value stands for a list of it."""
    try:
        return [given] if is_scalar(given) else list(at_most(most, given, "values"))
    except (UnusableValueError, TypeError):
        raise SettingError(
            f"{argument} is {quote(given)}, but it must be a list of at most {most:,} values."
        ) from None


def checked_name(argument: str, name: Any) -> str:
    with suppress(UnusableValueError):
        if isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and plain_scalar(name):
            return str(name)
    raise SettingError(
        f"{argument} has {quote(name)}, but a name is text of 1 to {LONGEST_NAME:,} characters."
    )

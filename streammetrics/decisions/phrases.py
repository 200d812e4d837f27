"""Metrics, periods, segments and figures as a person would say them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from streammetrics.decisions.segments import Path
from streammetrics.values.display import printable, shown_name
from streammetrics.values.period_names import key_parts, start_of, unit_of

_MOST_NAMED = 5
_COUNTS = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"
_MONTHS = (  # `strftime` would follow the locale.
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class Phrases(NamedTuple):
    path: Path
    metric: Any
    periods: list[str]
    key_names: Sequence[str] | None

    @property
    def name(self) -> str:
        path, own_class = dict(self.path), type(self.metric).__name__
        if (name := path.pop("metric")) in (self.metric.name, "auc"):
            is_in_words = "_" in name and min(map(len, name.split("_"))) > 2
            name = name.replace("_", " ").capitalize() if is_in_words else own_class
            name = "AUC" if own_class == "ROCAUC" else name
        return printable(name) + "".join(f" [{shown_name(key)}]" for key in path.values())

    @property
    def unit(self) -> str:
        return unit_of(self.periods)

    def when(self, period: str) -> str:
        preposition = {"hour": "at", "day": "on"}.get(self.unit, "in")
        return f"{preposition} {self.period(period)}"

    def period(self, period: str) -> str:
        start = start_of(period)
        month, has_one_year = _MONTHS[start.month - 1], self.periods[0][:4] == self.periods[-1][:4]
        day = f"{start.day} {month}" + f" {start.year}" * (not has_one_year)
        comes_twice = sum(own[:16] == period[:16] for own in self.periods) > 1
        return {
            "hour": f"{start:%H:%M}{f' {start.tzinfo}' * comes_twice} on {day}",
            "day": day,
            "week": f"the week of {day}",
            "month": f"{month} {start.year}",
        }[self.unit]

    @property
    def noun(self) -> str:
        """What a segment is, such as "country"."""
        _, *names = self.key_names or [""]
        return names[0] if len(names) == 1 and names[0].isalpha() else "segment"

    def segment(self, group: Any, key: Any = None) -> str:
        """`key` is the name or position of the one key that the group is about."""
        name = "/".join(map(shown_name, key_parts(group)))
        if key is not None:
            return f"{printable(key) if isinstance(key, str) else f'key {key}:'} {name}"
        return f"{self.noun} {name}" if isinstance(group, int) else name


def counted(count: int, noun: str) -> str:
    """Such as "five countries"."""
    if count != 1 and not noun.endswith("s"):
        is_like_city = noun.endswith("y") and noun[-2:-1] not in "aeiou"
        ending = "es" if is_like_city or noun.endswith(("ch", "sh", "x")) else "s"
        noun = (f"{noun[:-1]}i" if is_like_city else noun) + ending
    return f"{_COUNTS[count] if count < len(_COUNTS) else f'{count:,}'} {noun}"


def listed(names: Sequence[str]) -> str:
    more = [f"{len(names) - _MOST_NAMED:,} more"] * (len(names) > _MOST_NAMED)
    *others, last = *names[:_MOST_NAMED], *more
    return f"{', '.join(others)} and {last}" if others else last


def from_to(before: float, after: float) -> str:
    """With two digits each, or as many as it takes to show the difference."""
    sizes, step = [abs(own) for own in (before, after) if own], abs(after - before)
    if not (sizes and all(1e-6 < size < 1e12 for size in sizes)):
        digits = next((n for n in range(3, 17) if f"{before:.{n}g}" != f"{after:.{n}g}"), 3)
        return f"from {before:.{digits}g} to {after:.{digits}g}"
    needed = min(-math.floor(math.log10(step)), 8) if step else 0
    decimals = max(1 - math.floor(math.log10(min(sizes) * 0.999)), needed, 0)
    return f"from {before:,.{decimals}f} to {after:,.{decimals}f}"

"""What `explain` found about one number, and the sentences that say it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from streammetrics.core.records import Record
from streammetrics.decisions.changes import FEWEST_PERIODS
from streammetrics.decisions.mix import Contribution
from streammetrics.decisions.segments import Path, Segments
from streammetrics.metrics.results import printable
from streammetrics.values.period_names import key_parts, start_of

_MOST_NAMED = 5
_COUNTS = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"
_MONTHS = (  # `strftime` would follow the locale.
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)


class Terms(NamedTuple):
    """What the sentences need, besides the findings."""

    path: Path
    metric: Any
    periods: list[str]
    key_names: Sequence[str] | None
    is_consistent: bool = True  # Merged, an AUC also ranks rows of different periods.

    @property
    def name(self) -> str:
        path = dict(self.path)
        name, own_class = path.pop("metric"), type(self.metric).__name__
        if name in (self.metric.name, "auc"):
            spoken = own_class if own_class.isupper() else name.replace("_", " ").capitalize()
            name = "AUC" if own_class == "ROCAUC" else spoken
        return printable(name) + "".join(f" [{printable(key)}]" for key in path.values())

    @property
    def unit(self) -> str:
        starts = list(map(start_of, self.periods))
        if len(self.periods[0]) > len("2026-06-24"):
            return "hour"
        if all(start.day == 1 for start in starts):
            return "month"
        return "day" if any(start.weekday() for start in starts) else "week"

    def when(self, period: str) -> str:
        preposition = {"hour": "at", "day": "on"}.get(self.unit, "in")
        return f"{preposition} {self.spoken(period)}"

    def spoken(self, period: str) -> str:
        start = start_of(period)
        month, has_one_year = _MONTHS[start.month - 1], self.periods[0][:4] == self.periods[-1][:4]
        day = f"{start.day} {month}" + f" {start.year}" * (not has_one_year)
        return {
            "hour": f"{start:%H:%M} on {day}",
            "day": day,
            "week": f"the week of {day}",
            "month": f"{month} {start.year}",
        }[self.unit]

    def segments(self, count: int) -> str:
        """Such as "five countries"."""
        names = self.key_names or ()
        noun = (
            names[1] if len(names) == 2 and names[1].isalpha() and names[1].isascii() else "segment"
        )
        if count != 1 and noun[-1] != "s":
            is_like_city = noun[-1] == "y" and noun[-2:-1] not in "aeiou"
            noun = (
                noun[:-1] + "ies"
                if is_like_city
                else noun + "es" * noun.endswith(("ch", "sh", "x"))
            )
            noun += "s" * (noun[-1] != "s")
        return f"{_COUNTS[count] if count < len(_COUNTS) else f'{count:,}'} {noun}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """Whether one number changed, when and where. It prints as a few sentences."""

    _terms: Terms
    changed: bool
    """Whether its level changed once, beyond sampling and period-to-period noise."""
    p_value: float
    """The chance of so clear a step without a change. It is 0.005 at least, or NaN if untested."""
    at: str | None = None
    """The first period after the change. Without a change or `at=`, it is None."""
    earliest: str | None = None
    """The first period at which the change may well have come."""
    latest: str | None = None
    """The last such period."""
    before: float | None = None
    """The number for all rows before `at`."""
    after: float | None = None
    """The number for all rows from `at` on."""
    segments: Segments = field(default_factory=Segments)
    """Records as from `worse_segments`. Without `at`, each is dated by itself, in its own `at`."""
    mix: Contribution | None = None
    """For a ratio of sums, the part of the change that comes from the segments' shares."""
    rate: Contribution | None = None
    """The part that comes from the segments' own values."""

    def __repr__(self) -> str:
        return " ".join([self._total(), *self._about_segments(), *self._reservations()])

    def _total(self) -> str:
        name, periods = self._terms.name, self._terms.periods
        if math.isnan(self.p_value):
            return f"{name} was not tested, since fewer than {FEWEST_PERIODS} periods define it."
        if self.at is None or self.before is None or self.after is None:
            return f"No change was shown in {name} over these {len(periods):,} {self._terms.unit}s."
        step, when = _from_to(self.before, self.after), self._terms.when(self.at)
        if not self.changed:
            return f"{name} went {step} {when}, which noise may explain."
        verb = "rose" if self.after > self.before else "fell"
        return f"{name} {verb if self._terms.is_consistent else 'moved'} {step} {when}."

    def _about_segments(self) -> Iterator[str]:
        noun, verb = ("fall", "fell") if self._terms.metric.higher_is_better else ("rise", "rose")
        own = [record for record in self.segments if record.get("key") is None]
        worse = [record for record in own if record["flagged"]]
        untested = sum(math.isnan(record["p_value"]) for record in own)
        alone = [each for each in self.segments if each["flagged"] and each.get("key") is not None]
        if worse:
            yield f"It {verb} in {self._listed(worse)}."
        if others := len(own) - len(worse) - untested:
            which = "the other" if worse else "the" if others == 1 else "any of the"
            counted = self._terms.segments(others)
            yield f"No {noun} was shown in {which} {counted.removeprefix('one ')}."
        if untested:
            counted = self._terms.segments(untested).capitalize()
            yield f"{counted} had too few rows or periods to test."
        if alone:
            yield f"By each key alone, it {verb} in {self._listed(alone)}."

    def _listed(self, records: list[Record]) -> str:
        names = []
        for record in records[:_MOST_NAMED]:
            name = "/".join(map(printable, key_parts(record["group"])))
            if isinstance(record.get("key"), str):
                name = f"{printable(record['key'])} {name}"
            if "at" in record:
                step = _from_to(record["baseline"], record["value"])
                name += f" ({step} {self._terms.when(record['at'])})"
            names.append(name)
        *others, last = names + [f"{len(records) - len(names):,} more"] * (
            len(records) > len(names)
        )
        return f"{', '.join(others)} and {last}" if others else last

    def _reservations(self) -> Iterator[str]:
        if self.mix and self.rate and (self.mix.low > 0 or self.mix.high < 0):
            mix, rate = (
                f"{v:+.2g} ({low:+.2g} to {high:+.2g})" for v, low, high in (self.mix, self.rate)
            )
            yield f"Of the change, {mix} is due to the mix of segments, and {rate} to their values."
        if self.earliest and self.latest and self.earliest != self.latest:
            first, last = map(self._terms.spoken, (self.earliest, self.latest))
            yield f"The change may have begun anywhere from {first} to {last}."


def _from_to(before: float, after: float) -> str:
    """With two digits, or as many as it takes to show the difference."""
    size, step = max(abs(before), abs(after)), abs(after - before)
    if not (1e-6 < size < 1e12):
        return f"from {before:.3g} to {after:.3g}"
    needed = min(-math.floor(math.log10(step)), 6) if step else 0
    decimals = max(1 - math.floor(math.log10(size * 0.999)), needed, 0)
    return f"from {before:,.{decimals}f} to {after:,.{decimals}f}"

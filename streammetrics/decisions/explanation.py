"""What `explain` found about one number, and the sentences that say it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from streammetrics.core.records import Record
from streammetrics.decisions.mix import Contribution
from streammetrics.decisions.phrases import Phrases, counted, from_to, listed
from streammetrics.decisions.segments import Segments


class Remarks(NamedTuple):
    """What the sentences say beside the attributes."""

    why_untested: str = ""
    undefined: Sequence[str] = ()  # periods that have rows, but no value
    is_consistent: bool = True  # Merged, an AUC also ranks rows of different periods.
    noisy: Sequence[Any] = ()  # flagged segments that moved no more than their periods vary
    new: Sequence[Any] = ()
    gone: Sequence[Any] = ()
    undefined_since: Mapping[Any, str] = {}  # by segment


@dataclass(frozen=True, repr=False)
class Explanation:
    """Whether one number changed, when and where. It prints as a few sentences."""

    _phrases: Phrases
    _remarks: Remarks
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
    worse: Segments = field(default_factory=Segments)
    """The segments that the sentences name. One that has its own `at` broke at another time."""

    def __repr__(self) -> str:
        return " ".join([self._total(), *self._about_segments(), *self._caveats()])

    def _total(self) -> str:
        say, remarks = self._phrases, self._remarks
        if remarks.why_untested:
            return f"{say.name} was not tested, since {remarks.why_untested}."
        if self.at is None or self.before is None or self.after is None:
            tested, which = len(say.periods) - len(remarks.undefined), "that define it"
            span = f"the {tested:,} {say.unit}s {which}" if remarks.undefined else None
            return (
                f"No change was shown in {say.name} over {span or f'these {tested:,} {say.unit}s'}."
            )
        step, when = from_to(self.before, self.after), say.when(self.at)
        if not self.changed:
            return f"{say.name} went {step} {when}, which noise may explain."
        verb = "rose" if self.after > self.before else "fell"
        return f"{say.name} {verb if remarks.is_consistent else 'moved'} {step} {when}."

    def _about_segments(self) -> Iterator[str]:
        say, remarks = self._phrases, self._remarks
        noun, verb = ("fall", "fell") if say.metric.higher_is_better else ("rise", "rose")
        worse = [record for record in self.worse if record.get("key") is None]
        named = {
            *(own["group"] for own in worse),
            *remarks.noisy,
            *remarks.new,
            *remarks.undefined_since,
        }
        others = [
            own for own in self.segments if own.get("key") is None and own["group"] not in named
        ]
        untested = [own["group"] for own in others if math.isnan(own["p_value"])]
        if worse:
            yield f"It {verb} in {listed(list(map(self._named, worse)))}."
        if count := len(others) - len(untested):
            which = "the other" if named or untested else {1: "the", 2: "either of the"}.get(count)
            segments = counted(count, say.noun).removeprefix("one ")
            yield f"No {noun} was shown in {which or 'any of the'} {segments}."
        if alone := [self._named(record) for record in self.worse if record.get("key") is not None]:
            yield f"By each key alone, it {verb} in {listed(alone)}."
        for sentence, groups in {
            f"A {noun} in {{}} is within the noise between {say.unit}s.": remarks.noisy,
            "New since then: {}.": remarks.new,
            "Gone since then: {}.": remarks.gone,
            "Too few rows or periods to test: {}.": untested,
        }.items():
            yield from [sentence.format(listed(list(map(say.segment, groups))))] if groups else ()
        if since := remarks.undefined_since.items():
            places = [f"{say.segment(group)} since {say.period(first)}" for group, first in since]
            yield f"It has been undefined in {listed(places)}."

    def _named(self, record: Record) -> str:
        name = self._phrases.segment(record["group"], record.get("key"))
        if "at" not in record:
            return name
        step = from_to(record["baseline"], record["value"])
        return f"{name} ({step} {self._phrases.when(record['at'])})"

    def _caveats(self) -> Iterator[str]:
        say, undefined = self._phrases, self._remarks.undefined
        if undefined and not self._remarks.why_untested:
            if list(undefined) == say.periods[-len(undefined) :]:
                yield f"It has been undefined since {say.period(undefined[0])}, despite rows."
            else:
                yield f"It is undefined {listed(list(map(say.when, undefined)))}, despite rows."
        if self.mix and self.rate and (self.mix.low > 0 or self.mix.high < 0):
            mix, rate = map(_with_interval, (self.mix, self.rate))
            yield f"Of the change, {mix} is due to the mix of segments, and {rate} to their values."
        if self.earliest and self.latest and self.earliest != self.latest:
            first, last = map(say.period, (self.earliest, self.latest))
            yield f"The change may have begun anywhere from {first} to {last}."


def _with_interval(part: Contribution) -> str:
    value, low, high = part
    return f"{value:+.2g}" + f" ({low:+.2g} to {high:+.2g})" * (not math.isnan(low))

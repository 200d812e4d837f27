"""What has become of the lines that were read."""

from collections.abc import Callable

import msgspec

from streammetrics.values.display import printable

MOST_KEPT = 10
_LONGEST_MESSAGE = 600


class Counts(msgspec.Struct):
    lines: int = 0  # that were not blank
    bad_lines: int = 0
    possible_losses: int = 0
    latest_bad_lines: list[str] = []
    latest_losses: list[str] = []
    applied_early: int = 0  # events

    def cautions(self) -> list[str]:
        return [_early_caution(self.applied_early)] if self.applied_early else []


class Tally:
    """Counts every problem, but tells of bad lines ever more rarely, since all may be bad."""

    def __init__(self, counts: Counts, tell: Callable[[str], None]) -> None:
        self.counts, self.tell = counts, tell
        self._bad_in_this_run, self._has_told_of_early = 0, False

    def bad_line(self, file: str, line: int, problem: str) -> None:
        counts, message = self.counts, _shown(f"{file}, line {line}: {problem}")
        counts.bad_lines += 1
        counts.latest_bad_lines = [*counts.latest_bad_lines, message][-MOST_KEPT:]
        self._bad_in_this_run += 1
        if self._bad_in_this_run <= MOST_KEPT or self._bad_in_this_run.bit_count() == 1:
            self.tell(f"bad line {counts.bad_lines:,}: {message}")

    def possible_loss(self, file: str, reason: str) -> None:
        counts, message = self.counts, _shown(f"{file} {reason}")
        counts.possible_losses += 1
        counts.latest_losses = [*counts.latest_losses, message][-MOST_KEPT:]
        self.tell(f"possible loss: {message}")

    def applied_early(self, events: int) -> None:
        self.counts.applied_early += events
        if not self._has_told_of_early:
            self._has_told_of_early = True
            self.tell(_early_caution(self.counts.applied_early))


def _early_caution(count: int) -> str:
    return (
        f"{count:,} event{'s were' if count > 1 else ' was'} applied before slower files had been "
        "read as far, since too many waited at some time. Some may have missed their partners. "
        "Shorten --max-lag."
    )


def _shown(message: str) -> str:
    return printable(message[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode())

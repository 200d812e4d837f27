"""The bookkeeping that pairs each prediction with its label, and accounts for all the others."""

from collections.abc import Callable
from typing import Any, NamedTuple

from streammetrics.inputs.keys import Key
from streammetrics.monitoring.waiting import UNTIMED, WaitingRoom

PREDICTION, LABEL = 0, 1


class JoinCounts(NamedTuple):
    """Every prediction and every label that was logged is in exactly one of these."""

    joined: int
    pending_predictions: int
    duplicate_predictions: int
    never_labelled: int
    pending_labels: int
    duplicate_labels: int
    orphan_labels: int


class Join:
    """Its clock is the latest event time seen, in microseconds."""

    def __init__(self, timeout: int, capacity: int) -> None:
        self.clock = -(2**62)
        self.pending = WaitingRoom(timeout, capacity), WaitingRoom(timeout, capacity)
        self.done = WaitingRoom(timeout, capacity)  # remembered, to tell duplicates
        self._rooms = *self.pending, self.done
        self._may_hold_untimed = True  # as it may once a checkpoint is loaded
        self.joined = 0
        self.duplicates = [0, 0]

    def offer(
        self,
        side: int,
        key: Key,
        moment: int | None,
        value: Any,
        pair: Callable[[Key, Any, Any], None],
    ) -> bool:
        """Take one event, and say whether it was new.

        `pair` gets the key, the prediction and the label. If it raises, nothing has changed.
        """
        clock = moment if moment is not None and moment > self.clock else self.clock
        own, opposite, done = self.pending[side], self.pending[1 - side], self.done
        partner, is_new = opposite.entries.get(key), True
        if partner is not None and partner[0] + opposite.timeout >= clock:
            if side == LABEL:
                pair(key, partner[1], value)
            else:
                pair(key, value, partner[1])
            del opposite.entries[key]
        else:
            twin = done.entries.get(key) or own.entries.get(key)
            partner, is_new = None, twin is None or twin[0] + own.timeout < clock
        if clock > self.clock:
            self._advance(clock)
        if partner is not None:
            self.joined += 1
            done.add(key, (clock,))
        elif is_new:
            own.add(key, (UNTIMED if moment is None else clock, value))
            self._may_hold_untimed |= moment is None
        else:
            self.duplicates[side] += 1
        return is_new

    def _advance(self, clock: int) -> None:
        if self._may_hold_untimed:
            self.pending[LABEL].stamp(self.clock, clock)
        self.clock, self._may_hold_untimed = clock, False
        for room in self._rooms:
            if clock > room.due:
                room.expire(clock)

    def counts(self) -> JoinCounts:
        sides = zip(self.pending, self.duplicates, strict=True)
        return JoinCounts(
            self.joined,
            *(n for room, twice in sides for n in (len(room.entries), twice, room.dropped)),
        )

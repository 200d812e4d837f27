"""What `MergeGuard` knows, and the parts of its work that run for each row or for each leaf."""

from streammetrics.batch._batch cimport Totals, is_plain_key, kinds_of
from streammetrics.core._core cimport add_states, check_merge, subtract_states


cdef class GuardState:
    cdef bint admits_group(self, group) except -1:
        if group in self.holders:  # Past the limit, its only holders may have expired.
            return len(self.holders) <= self.max_groups
        if len(self.holders) >= self.max_groups or not is_plain_key(group):
            return False
        return not self.holders or kinds_of(group) == self.group_kinds

    cdef int add_holder(self, group) except -1:
        if not self.holders:
            self.group_kinds = kinds_of(group)
        self.holders[group] = self.holders.get(group, 0) + 1
        return 0

    def replace(self, StateSet totals not None, dict holders not None, tuple group_kinds):
        """Take new totals, and the new number of holders of some groups."""
        self.totals, self.group_kinds = totals, group_kinds
        for group, count in holders.items():
            if count:
                self.holders[group] = count
            else:
                self.holders.pop(group, None)


def states_for_guard(tuple states not None):
    """They pair with a part's by position, so any state before a guarded one is kept whole."""
    own = [state.for_guard() for state in states]
    while own and own[-1] is None:
        own.pop()
    return tuple([kept or state.reversible() for kept, state in zip(own, states)])


def add_to_totals(StateSet totals not None, list parts not None, int sign):
    """Add or subtract the weight and label kinds of parts, whose guarded states come first."""
    cdef Totals* counts = &totals.tally.totals
    cdef StateSet part
    for part in parts:
        if sign > 0:
            check_merge(totals, part)
            add_states(totals, part)
        else:
            subtract_states(totals, part)
        counts.weightless = counts.skipped = 0  # Some such rows belong to no part.

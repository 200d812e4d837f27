from types import SimpleNamespace

import pytest

from streammetrics.watch import ordering
from streammetrics.watch.events import Events


def events(times, log=""):
    return Events.of_rows([(t, log, 0, 0, False, 0, 0, t, *[None] * 5) for t in times])


@pytest.fixture
def after(monkeypatch):
    """Reads events at a time on the wall, and gives the times of those that are then due."""
    waiting = ordering.Ordering(5, events([]), pytest.fail)

    def after(seconds, *times):
        monkeypatch.setattr(ordering, "time", SimpleNamespace(monotonic=lambda: seconds))
        waiting.add(events([time * 10**6 for time in times]))
        waiting.note_scan()
        waiting.note_scan()
        return (waiting.take_due().place // 10**6).tolist()

    return after


def test_a_line_waits_for_slower_files_but_not_for_ever(after):
    assert after(0, 100, 102) == after(4, 101) == []
    assert after(5, 105) == [100, 101, 102]
    assert after(10) == [105]


def test_a_line_stamped_ahead_releases_no_others(after):
    assert after(0, 100, 200) == after(4, 104) == []
    assert after(6, 103, 106) == [100]
    assert after(9, 109) == [103, 104]


def test_events_of_one_time_leave_in_the_order_of_their_files():
    waiting = ordering.Ordering(0, events([]), pytest.fail)
    for name in "bac":
        waiting.add(events(range(20), name))
    waiting.note_scan()
    waiting.note_scan()
    taken = [row[:2] for row in waiting.take_before(2).rows()]
    assert taken == [(time, name) for time in (0, 1) for name in "abc"]


def test_a_fast_replay_does_not_wait_for_the_wall_clock(after):
    assert after(0, *range(100)) == list(range(85))

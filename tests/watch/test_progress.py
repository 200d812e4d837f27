import json

import pytest

import streammetrics as sm
from streammetrics.watch.progress import Progress

EVENT = [5, "log", 0, 1, False, "id", 0.5, 5, None, None, None]


def waiting(*events):
    return {"watch": 1, "waiting": json.dumps(events)}


def test_waiting_events_come_back():
    assert list(Progress.of(waiting(EVENT)).events().rows()) == [(*EVENT, None, None)]


@pytest.mark.parametrize(
    "offset",
    [
        waiting(EVENT, [*EVENT[:5], None, *EVENT[6:]]),
        waiting([*EVENT[:7], 2**1100, *EVENT[8:]]),
        {"watch": 1, "positions": {"followed": [{"offset": 2**64 - 1}]}},
    ],
)
def test_impossible_progress_is_refused(offset):
    with pytest.raises(sm.StateError):
        Progress.of(offset).events()

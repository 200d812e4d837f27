import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from streammetrics.core.locks import Lock, new_lock
from tests.core.test_interrupts import signalled_after


def take_forever(lock):
    while True:
        with lock:
            pass


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupt_leaves_the_lock_free_for_other_threads():
    locks = [Lock() for _ in range(200)]
    for lock in locks:
        signalled_after(1e-4, take_forever, lock)
    with ThreadPoolExecutor(1) as other:
        assert all(other.map(lambda lock: lock.acquire(blocking=False), locks))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_thread_may_fork_while_it_holds_a_lock():
    with new_lock():
        if (child := os.fork()) == 0:
            os._exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7

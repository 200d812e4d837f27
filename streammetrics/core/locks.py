"""Locks that neither Ctrl-C nor a fork can leave held."""

import _thread
import contextlib
import itertools
import os
import sys
import threading
import weakref

# Reentrant, so that a thread that forks while it holds one does not wait for itself.
if sys.version_info < (3, 14):
    Lock = _thread.RLock
else:

    class Lock(_thread.RLock):
        """Python 3.14 may raise a signal's exception after a built-in `__enter__` has returned, but
        before the `with` block begins. It does not after an `__enter__` written in Python.
        """

        def __enter__(self) -> bool:
            try:
                return self.acquire()
            except BaseException:
                with contextlib.suppress(RuntimeError):  # It was still waiting for another thread.
                    self.release()
                raise


_KEPT = weakref.WeakValueDictionary[int, Lock]()  # in the order in which they were made
_NUMBERS, _REGISTRY = itertools.count(), threading.RLock()
_taken_for_fork: list[Lock] = []


def new_lock() -> Lock:
    """A fork waits for it, so that the child finds it free and what it guards whole.

    Where one is taken inside another, make the outer one first.
    """
    lock = Lock()
    with _REGISTRY:
        _KEPT[next(_NUMBERS)] = lock
    return lock


def _take_all() -> None:
    _REGISTRY.acquire()
    for lock in list(_KEPT.values()):
        lock.acquire()
        _taken_for_fork.append(lock)


def _release_all() -> None:
    while _taken_for_fork:
        _taken_for_fork.pop().release()
    _REGISTRY.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_take_all, after_in_parent=_release_all, after_in_child=_release_all)

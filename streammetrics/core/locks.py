"""A lock that Ctrl-C cannot leave held."""

import _thread
import contextlib
import sys
import threading

if sys.version_info < (3, 14):
    Lock = threading.Lock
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

"""Sharing tasks among processes, each of which keeps one outcome and sends it once.

Every process takes the next task when it is free. This one works too, while the others start.
"""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from streammetrics.extras import start_pyarrow_alone

MOST_JOBS = 4 * (os.cpu_count() or 1)  # More would only take memory, even on a slow disk.

T = TypeVar("T")
Work = Callable[[Iterator[int]], T]  # does the tasks with these numbers


class _Failure(NamedTuple):
    task: int
    error: Exception


class _Tasks:
    """The numbers of the tasks that no process has taken yet."""

    def __init__(self, count: int, context: Any) -> None:
        self._count, self._next, self._current = count, context.Value("q", 0), -1

    def run(self, work: Work[T]) -> T | _Failure:
        try:
            return work(self._take())
        except Exception as error:  # noqa: BLE001
            return _Failure(self._current, error)
        finally:
            self._next.value = self._count  # After a failure, no process starts another.

    def _take(self) -> Iterator[int]:
        while True:
            with self._next.get_lock():
                self._current = self._next.value
                self._next.value += 1
            if self._current >= self._count:
                return
            yield self._current


_inherited: list[_Tasks] = []  # A shared counter can reach a worker only as it starts.


def share(work: Work[T], count: int, jobs: int, own_work: Work[T]) -> list[T]:
    """Each process's outcome. If tasks fail, the error is that of the earliest."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("spawn")
    tasks = _Tasks(count, context)
    with ProcessPoolExecutor(jobs - 1, context, _inherit, (tasks,)) as workers:
        futures = [workers.submit(_run_in_worker, work) for _ in range(jobs - 1)]
        outcomes = [tasks.run(own_work), *(future.result() for future in futures)]
    if failures := [outcome for outcome in outcomes if isinstance(outcome, _Failure)]:
        raise min(failures, key=lambda failure: failure.task).error
    return [outcome for outcome in outcomes if not isinstance(outcome, _Failure)]


def _inherit(tasks: _Tasks) -> None:
    start_pyarrow_alone()
    _inherited.append(tasks)


def _run_in_worker(work: Work[T]) -> T | _Failure:
    return _inherited[0].run(work)

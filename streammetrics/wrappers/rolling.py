"""A metric over the most recent rows."""

from collections import deque
from collections.abc import Container, Iterable
from itertools import islice
from typing import Any, Self

from streammetrics.core.accumulator import Commit, Keys
from streammetrics.core.checks import whole
from streammetrics.core.leaf import Leaf, plan_combine, plan_rows
from streammetrics.core.settings import setting
from streammetrics.errors import InputError, SettingError
from streammetrics.inputs._batch import Batch
from streammetrics.states._state import Tally
from streammetrics.states.stored import parse, require
from streammetrics.wrappers._ring import Ring
from streammetrics.wrappers.kept_rows import Row, batches_of, dump_row, load_row, rows_of
from streammetrics.wrappers.wrapper import Wrapper, template

LARGEST_WINDOW = 100_000_000


class Rolling(Ring, Wrapper, name="rolling"):
    """A metric of exactly the last `size` rows, skipped and weightless ones included.

    It keeps the rows, so its score histograms keep every score and are never coarse. `merge`
    means that the other's rows came after these.

    >>> from streammetrics import RMSE
    >>> Rolling(RMSE(), 2).update([0, 0, 0], [1e15, 1, 1]).result()
    1.0
    """

    _is_window = True

    metric: Leaf = setting(template, kw_only=False)
    size: int = setting(whole(1, LARGEST_WINDOW), kw_only=False)

    @property
    def count(self) -> int:
        return self._live.count

    @property
    def skipped(self) -> int:
        return self._live.skipped

    def window(self) -> Any:
        """A plain accumulator of the rows in the window."""
        return self._live.copy()

    def _view(self) -> Leaf:
        return self._live

    def _check_settings(self) -> None:
        if not isinstance(self.metric, Leaf):
            raise SettingError(
                f"metric is {self.metric!r}, but Rolling holds only a plain metric or a "
                "Collection. Put other wrappers around it, or use TimeWindow."
            )

    def _start(self) -> None:
        self._live, self._rows, self._size = self._fresh(), deque(), self.size

    def _fresh(self) -> Leaf:
        states = tuple(state.reversible() for state in self.metric._states)
        return self.metric.empty()._over(Tally(), states)

    def _minds_order(self, keywords: Container[str]) -> bool:
        return True

    def _plan_rows(self, batch: Batch, keys: Keys, sign: int) -> Commit:
        if sign < 0:
            raise InputError("Rows cannot be reverted from a window. They leave it by themselves.")
        add = plan_rows(self._live, batch, 1)
        if batch.size >= self.size:
            live, last = self._fresh(), batch.part(batch.size - self.size, batch.size)
            plan_rows(live, last, 1)()
            return self._plan_swap(live, rows_of(last))
        evicted = list(islice(self._rows, max(len(self._rows) + batch.size - self.size, 0)))
        evictions = [plan_rows(self._live, part, -1) for part in batches_of(evicted, self.metric)]

        def commit() -> None:
            for evict in evictions:
                evict()
            for _ in evicted:
                self._rows.popleft()
            add()
            self._rows.extend(rows_of(batch))

        return commit

    def _plan_merge(self, other: Self) -> Commit:
        live, rows = self._fresh(), [*self._rows, *other._rows]
        for side in (self, other):
            plan_combine(live, side._live, 1)()
        for part in batches_of(rows[: -self.size], self.metric):
            plan_rows(live, part, -1)()
        return self._plan_swap(live, rows[-self.size :])

    def _plan_swap(self, live: Leaf, rows: Iterable[Row]) -> Commit:
        def commit() -> None:
            self._live, self._rows = live, deque(rows)

        return commit

    def _extend(self, rows: Iterable[Row]) -> Self:
        for batch in batches_of(rows, self.metric):
            self._plan_rows(batch, {}, 1)()
        return self

    def _dump(self) -> object:
        return list(map(dump_row, self._rows))

    def _load(self, data: object) -> None:
        rows = parse(data, list[Any])
        require(len(rows) <= self.size, "a window has too many rows")
        self._extend(load_row(row, self.metric) for row in rows)

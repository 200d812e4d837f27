"""A metric over the most recent rows."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any, Generic, cast

from streammetrics.core.checks import whole
from streammetrics.core.leaf import Leaf
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.elements import ElementForm
from streammetrics.forms.outputs import OutputForm
from streammetrics.states.stored import parse, require
from streammetrics.tree.kept_rows import dump_row, load_row
from streammetrics.tree.recent_rows import RecentRows
from streammetrics.tree.template_types import LeafT, ResultT, Wraps
from streammetrics.tree.templated import template
from streammetrics.tree.wrapper import Wrapper

LARGEST_WINDOW = 100_000_000


class Rolling(Wrapper, Generic[LeafT], name="rolling"):
    """A metric of exactly the last `size` rows, skipped and weightless ones included.

    It keeps the rows, so its score histograms keep every score and are never coarse. `merge`
    means that the other's rows came after these.

    >>> from streammetrics import RMSE
    >>> Rolling(RMSE(), 2).update([0, 0, 0], [1e15, 1, 1]).result()
    1.0
    """

    _is_window = True
    _kept_view = cast(Any, (None, None))

    metric: LeafT = setting(template, kw_only=False)
    size: int = setting(whole(1, LARGEST_WINDOW), kw_only=False)

    if TYPE_CHECKING:

        def result(self: Wraps[ResultT]) -> ResultT: ...

    else:

        def result(self):
            states, view = self._kept_view
            return (view if states is self._part.live else self._view()).result()

    def window(self) -> LeafT:
        """A plain accumulator of the rows in the window."""
        return self._view().copy()

    def _view(self) -> LeafT:
        # Kept, since online learning reads the result after every row.
        view: LeafT
        states, view = self._kept_view
        if states is not self._part.live:
            states = self._part.scored()
            view = self.metric._over(states)
            self._kept_view = states, view
        return view

    def _check_settings(self) -> None:
        form = self.metric._form
        if isinstance(form, ElementForm | OutputForm) or form.takes_objects:
            raise SettingError(
                f"metric is {self.metric!r}, whose rows Rolling cannot keep. Use Fading, or a "
                "TimeWindow with the number of the step as time=."
            )
        if not isinstance(self.metric, Leaf):
            raise SettingError(
                f"metric is {self.metric!r}, but Rolling holds only a plain metric or a "
                "Collection. Put other wrappers around it, or use TimeWindow."
            )

    def _make_part(self) -> RecentRows:
        return RecentRows(self.metric._make_part(), self._form, self.size)

    def _depends_on_order(self, keywords: Container[str]) -> bool:
        return True

    def _dump(self) -> object:
        return list(map(dump_row, self._part.rows))

    def _load_part(self, data: object) -> None:
        rows = parse(data, list[Any])
        require(len(rows) <= self.size, "a window has too many rows")
        self._part.restore(load_row(row, self._form) for row in rows)

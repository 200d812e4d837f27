"""What a join is asked to do, and what it did."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.structure import has_layer, keywords_of
from streammetrics.errors import SettingError
from streammetrics.tables.columns import Request, column_names, request
from streammetrics.tables.event_times import TimeReader
from streammetrics.tables.streams import Wanted
from streammetrics.tables.time_text import check_time_format
from streammetrics.values.scalars import quote
from streammetrics.wrappers.rolling import Rolling

MOST_ID_PARTS = 16


@dataclass(frozen=True)
class Join:
    request: Request
    ids: tuple[Any, ...]
    repeats: Literal["first", "last"] | None
    time: tuple[Any, ...]  # the column that orders an id's rows, if any
    default_label: Any
    ids_are_keys: bool

    @property
    def wanted(self) -> Wanted:
        """What to ask a lazy source for, before it is known which side has which column."""
        return Wanted(list(self.ids), [*self.request.names, *self.time])


class JoinTally(NamedTuple):
    """Where the rows went. The first three count predictions, or with several models their ids."""

    matched: int
    defaulted: int
    omitted: int  # for lack of truth, or of some model's prediction
    repeated: int  # rows of any side that gave way to another with their id
    left_over: int  # rows of truth without a prediction

    def __str__(self) -> str:
        counts = (f"{count:,} {name.replace('_', ' ')}" for name, count in self._asdict().items())
        return f"By id: {', '.join(counts)}."

    @property
    def heading(self) -> str:
        return "join"


def plan_join(
    metric: Accumulator,
    *,
    has_truth: bool,
    id: Any = None,
    repeats: Any = None,
    default_label: Any = None,
    **columns: Any,
) -> Join:
    """Checks the keywords. `columns` are those of `request`."""
    if id is None:
        raise SettingError("Name the column that tells which rows go together, with id= (--id).")
    if len(ids := column_names("id", id)) > MOST_ID_PARTS:
        raise SettingError(f"id (--id) cannot have over {MOST_ID_PARTS} parts.")
    if repeats not in (None, "first", "last"):
        raise SettingError(f"repeats is {quote(repeats)}, but it must be 'first' or 'last'.")
    if default_label is not None and not has_truth:
        raise SettingError("default_label (--default-label) needs truth= (--truth).")
    orders_by_time = repeats is not None and columns.get("time") is not None
    time = column_names("time", columns["time"], takes_one=True) if orders_by_time else ()
    wanted = _with_times_for_order(metric, columns) if time else request(metric, **columns)
    if has_truth and "y_true" not in wanted.arguments:
        raise SettingError("truth (--truth) is for labels, but this metric takes none.")
    template, arguments = wanted.template, wanted.arguments
    lacks_keys = "key" in keywords_of(template) - {*arguments} and not has_layer(template, Rolling)
    if lacks_keys and "query" in arguments:
        wanted, lacks_keys = (
            replace(wanted, arguments=arguments | {"key": arguments["query"]}),
            False,
        )
    return Join(wanted, ids, repeats, time, default_label, lacks_keys)


def _with_times_for_order(metric: Accumulator, columns: dict[str, Any]) -> Request:
    """Here `time` needs neither periods nor a window."""
    if columns.get("every") or (isinstance(metric, Accumulator) and "time" in keywords_of(metric)):
        return request(metric, **columns)
    if (time_format := columns.get("time_format")) is not None:
        check_time_format(time_format)
    wanted = request(metric, **columns | {"time": None, "time_format": None})
    return replace(wanted, times=TimeReader(time_format))

"""A metric: the states it needs, and a formula over them."""

from typing import Any, ClassVar, Literal

from streammetrics.core.checks import one_of
from streammetrics.core.leaf import Leaf
from streammetrics.core.records import Record, flatten
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError

Family = Literal["labels", "scores", "clustering", "regression", "text"]


class Metric(Leaf):
    """One measure of predictions against the truth."""

    family: ClassVar[Family]
    """What the metric takes as `y_pred`."""

    _takes_weights: ClassVar[bool] = True

    nan_policy: Literal["raise", "omit"] = setting(one_of("raise", "omit"), default="raise")

    @property
    def _omits_missing(self) -> bool:
        return self.nan_policy == "omit"

    @property
    def _weightless(self) -> str | None:
        return None if self._takes_weights else type(self).__name__

    @property
    def _reads_text(self) -> bool:
        return self.family == "text"

    def _read_as(self, kind: "type[Metric]", **settings: Any) -> Any:
        """Another metric's view of these statistics, with the settings that the two share."""
        shared = {name: value for name, value in self._settings.items() if name in kind._declared}
        return kind(**shared | settings)._over(self._tally, self._states)

    def _ask(self, method: str, *arguments: Any) -> Any:
        if not hasattr(self, method):
            raise SettingError(f"{type(self).__name__} has no {method}().")
        return getattr(self, method)(*arguments)

    def _support(self) -> int:
        return self.count

    def _records(self) -> list[Record]:
        return [{"metric": self.name} | record for record in flatten(self.result())]

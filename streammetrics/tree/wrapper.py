"""Accumulators that keep a template's statistics in a tree of parts, or with their rows."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, Self

from streammetrics.arrays.keys import KeyColumn, have_several_parts
from streammetrics.arrays.times import Time
from streammetrics.batch._batch import Batch
from streammetrics.core._core import Plan
from streammetrics.core.checks import flag
from streammetrics.core.leaf import Leaf
from streammetrics.core.readings import Reading, by_label, check_confidence
from streammetrics.core.settings import checked
from streammetrics.core.structure import keywords_of
from streammetrics.errors import InputError, SettingError
from streammetrics.forms.elements import Elements
from streammetrics.forms.form import Form
from streammetrics.forms.plain import find_missing, unnumbered
from streammetrics.tree._tree import Router, count_of, skipped_of
from streammetrics.tree.composite import answers, levels_of, nested
from streammetrics.tree.group_means import mean_readings
from streammetrics.tree.guard import MergeGuard
from streammetrics.tree.key_spelling import is_zero_padded, merged_as_text
from streammetrics.tree.templated import Templated, differences
from streammetrics.values.scalars import is_scalar


class Wrapper(Router, Templated):
    @property
    def _leaf(self) -> Leaf:
        """The outermost template that holds states itself."""
        return next(layer for layer in self._layers() if isinstance(layer, Leaf))

    @property
    def count(self) -> int:
        return count_of(self._part)

    @property
    def skipped(self) -> int:
        return skipped_of(self._part)

    @abstractmethod
    def _view(self) -> Any:
        """An accumulator like the template, with the rows that count. It must not be changed."""

    def _bottom(self) -> Any:
        """The view of the view, and so on, down to a plain accumulator."""
        view = self._view()
        return view._bottom() if isinstance(view, Wrapper) else view

    def _by_group(self) -> Any:
        """For a tree with groups, a `Grouped` with the rows that count. It must not be changed."""
        if not isinstance(view := self._view(), Wrapper):
            raise SettingError(f"{self._describe()} has no groups. Use Grouped.")
        return view._by_group()

    def merge(self, *others: Self) -> Self:
        """Add the rows of others, which stay as they are, and return self.

        Beside zero-padded group keys such as "09", numbers become text, as they do in a table.
        """
        try:
            return super().merge(*others)
        except InputError:
            if (merged := merged_as_text([self, *others], is_zero_padded)) is None:
                raise
        self._bind(merged._part)
        return self

    def result(self) -> Any:
        return self._view().result()

    def __getitem__(self, key: Any) -> Any:
        """A copy of one part of what is wrapped."""
        return self._view()[key]

    def overall(self) -> Any:
        """A new accumulator with the rows of all the groups inside."""
        return self._method_of(self._view, "overall")()

    def rollup(self, *positions: int) -> Any:
        """A new `Grouped` of the rows that count, by some of the keys of the groups inside."""
        return self._by_group().rollup(*positions)

    def mean(self, *, weighted: bool = False) -> Any:
        """The mean of the groups' results, shaped as one of them. `weighted` goes by their rows.

        Undefined results are left out. For the result of all rows together, see `overall()`.
        """
        readings, levels = self._mean_readings(checked("weighted", weighted, flag))
        by_class = ((own, by_label(own.metric.result())) for own in readings)
        paths = ((own.path_to(label), x) for own, values in by_class for label, x in values.items())
        return nested(levels, paths)

    def mean_interval(self, confidence: float = 0.95) -> Any:
        """The confidence interval of `mean()`, for these groups with other rows in them."""
        confidence = check_confidence(confidence)
        return answers(*self._mean_readings(), lambda reading: reading.interval(confidence))

    def mean_differences(self, confidence: float = 0.95) -> Any:
        """Around a `Comparison`, the `Difference` of each model's `mean()` from the first's."""
        readings, levels = self._mean_readings()
        if "model" not in levels:
            raise SettingError(f"{self._describe()} has no mean_differences(). Use a Comparison.")
        return differences(readings, levels, check_confidence(confidence), None)

    def _mean_readings(self, is_weighted: bool = False) -> tuple[Iterator[Reading], list[str]]:
        grouped = self.empty()._by_group()  # which raises if there are none
        readings = list(self._readings()) or grouped.metric._readings()
        return mean_readings(readings, is_weighted=is_weighted), levels_of(grouped.metric)

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        return self._method_of(self._view, "plot")(ax)

    def truncation(self, at: Time | None = None) -> Any:
        """The `truncation()` of the `Fading` inside."""
        return self._method_of(self._view, "truncation")(at)

    def _readings(self) -> Iterator[Reading]:
        yield from self._view()._readings()

    def _make_form(self) -> Form:
        return self._template._form

    def _read_keyword(self, keys: dict[str, Any], rows: int, single: bool) -> KeyColumn | None:
        """Each row's place on this layer's axis, if it has one."""
        return None

    def _weighed(self, batch: Batch, columns: dict[str, KeyColumn]) -> Batch:
        """The rows as this layer's parts take them. It may replace its own column too."""
        return batch

    def _places(self, keys: dict[str, Any], batch: Batch) -> KeyColumn | None:
        elements, keyword = batch.origin, self._keyword
        if not isinstance(elements, Elements) or is_scalar(keys.get(keyword)) or batch.single:
            return self._read_keyword(keys, batch.size, batch.single)
        go_by_item = keyword != "time" and have_several_parts(keys[keyword])
        if (
            not go_by_item
            and (each := elements.of_each_element(keyword, keys[keyword])) is not None
        ):
            return self._read_keyword({keyword: each}, batch.size, single=False)
        by_item = self._read_keyword(keys, elements.item_count, elements.is_single)
        return None if by_item is None else by_item[elements.items]

    def _plan_update(
        self, y_true: Any, y_pred: Any, sample_weight: Any, keys: dict[str, Any], sign: int
    ) -> Plan:
        if unknown := keys.keys() - keywords_of(self):
            raise TypeError(f"{self._describe()} takes no keyword {unknown.pop()!r}.")
        if self._form.takes_values and any(map(_is_column, keys.values())):
            y_pred = self._form.as_batch(y_pred)
        batch = self._intake.read(y_true, y_pred, sample_weight)
        layers = [layer for layer in self._layers() if isinstance(layer, Wrapper)]
        with unnumbered() if batch.single else nullcontext():
            read = {layer._keyword: layer._places(keys, batch) for layer in layers}
            columns = {keyword: column for keyword, column in read.items() if column is not None}
            missing = find_missing(columns, omit=self._form.omits_missing)
        batch = batch if missing is None else batch.skipping(missing)
        for layer in layers:
            batch = layer._weighed(batch, columns)
        plan = self._merge_guard().plan_rows(batch, columns, sign)
        if sign > 0:
            self._intake.warn(batch)
        return plan

    def _plan_merge_with(self, other: Self) -> Plan:
        return self._merge_guard().plan_merge(other._part)

    def _merge_guard(self) -> MergeGuard:
        guard = self._guard
        if guard is None:
            max_groups = max(getattr(layer, "max_groups", 0) for layer in self._layers())
            guard = self._guard = MergeGuard(self._part, self._leaf, max_groups)
        return guard

    def _check_settings(self) -> None:
        for layer in self._template._layers():
            if self._keyword and layer._keyword == self._keyword:
                raise SettingError(
                    f"metric has a {type(layer).__name__} in it, which takes {self._keyword}= "
                    f"already. Leave out the {type(self).__name__} around it."
                )

    def _load(self, data: object) -> None:
        self._load_part(data)
        self._merge_guard()  # which refuses parts that do not go together

    @abstractmethod
    def _load_part(self, data: object) -> None:
        """`_load`, without judging the tree as a whole."""


def _is_column(keys: Any) -> bool:
    """A tuple may be one key of several parts, or a column for each part."""
    return not all(map(is_scalar, keys if isinstance(keys, tuple) else [keys]))

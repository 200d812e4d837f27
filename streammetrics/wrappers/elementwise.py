"""A metric over the elements of tensors: pixels, tokens, time steps."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic

from streammetrics.core.checks import optional, whole
from streammetrics.core.leaf import Leaf, Unaveraged
from streammetrics.core.readings import Reading
from streammetrics.core.settings import setting
from streammetrics.errors import SettingError
from streammetrics.forms.elements import DEEPEST, ElementForm
from streammetrics.forms.form import Form
from streammetrics.forms.ignoring import check_not_positive
from streammetrics.states._state import State
from streammetrics.tree.template_types import LeafT, ResultT, Wraps
from streammetrics.tree.templated import Templated, plain_template
from streammetrics.values.scalars import Label, plain_label


class Elementwise(Leaf, Templated, Generic[LeafT], name="streammetrics.elementwise"):
    """Each element of `y_true`, of any rank or ragged, is a row.

    `y_pred` has the same shape, or with `class_axis` one more axis there. Elements whose truth is
    `ignore_index` are dropped; that label is in no average, and predicting it is a miss. The class
    `background` is in no average either, but its elements count, and so do errors on them.

    >>> from streammetrics import Accuracy
    >>> tokens = Elementwise(Accuracy(), ignore_index=-100)
    >>> tokens.update([[1, 2, -100], [3, 4, -100]], [[1, 2, 0], [3, 0, 0]]).result()
    0.75
    """

    metric: LeafT = setting(plain_template, kw_only=False)
    ignore_index: Label | None = setting(optional(plain_label), default=None)
    class_axis: int | None = setting(optional(whole(-DEEPEST, DEEPEST)), default=None)
    background: Label | None = setting(optional(plain_label), default=None, added=True)

    if TYPE_CHECKING:

        def result(self: Wraps[ResultT]) -> ResultT: ...

    else:

        def result(self):
            return self._view().result()

    def __getitem__(self, name: str) -> "Elementwise[Any]":
        """A copy of one member of a `Collection`, with its rows."""
        member = self._method_of(self._view, "__getitem__")(name)
        return Elementwise(**self.settings | {"metric": member.empty()})._over(member)

    def plot(self, ax: Any = None) -> Any:
        """Draw what is wrapped, and return the axes."""
        return self._method_of(self._view, "plot")(ax)

    def threshold(self) -> float:
        """The threshold of the operating point inside."""
        return float(self._method_of(self._view, "threshold")())

    def quantile(self, q: float) -> float:
        """A quantile of the `Distribution` inside."""
        return float(self._method_of(self._view, "quantile")(q))

    def _check_settings(self) -> None:
        form = self.metric._form
        check_not_positive("ignore_index", self.ignore_index, form)
        check_not_positive("background", self.background, form)
        if self.background is not None and not form.label_rules:
            raise SettingError(f"background names a class, but {self.metric!r} has no classes.")

    def _make_form(self) -> Form:
        return ElementForm.like(
            self.metric._form,
            ignore_index=self.ignore_index,
            class_axis=self.class_axis,
            background=self.background,
        )

    def _make_states(self) -> tuple[State, ...]:
        return self.metric._make_states()

    def _view(self) -> LeafT:
        view = self.metric._over(self)
        view._unaveraged = Unaveraged(self.ignore_index, self.background)
        return view

    def _readings(self) -> Iterator[Reading]:
        return self._view()._readings()

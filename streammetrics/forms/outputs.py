"""Rows that have several outputs: multilabel and multi-output data. A cell is one output's row."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from streammetrics.arrays.adapters import (
    Array,
    frame_columns,
    object_array,
    reordering,
    to_array,
    with_own_labels,
)
from streammetrics.arrays.columns import check_length
from streammetrics.batch._batch import Batch, Column
from streammetrics.errors import InputError, LimitError, SettingError
from streammetrics.forms.form import Form
from streammetrics.forms.ignoring import not_ignored
from streammetrics.forms.plain import read_weights, unnumbered
from streammetrics.values.scalars import (
    Label,
    UnusableValueError,
    is_missing,
    is_scalar,
    plain_label,
    quote,
    refusal,
)

MOST_OUTPUTS = 100_000

_SHAPES = "Pass (n, k) arrays or frames, or for each row {output: value}."


class Table(NamedTuple):
    """One argument, as a (k, n) array. `given` is false where a row's dict lacks an output."""

    names: tuple[Label, ...] | None
    values: Array
    given: Array | None = None


@dataclass(frozen=True)
class Cells:
    """The cells behind a batch of `rows` rows, one output after another."""

    names: tuple[Label, ...]
    rows: int
    batch: Batch
    exists: Array | None  # (k, n): false where a cell is ignored, or in neither argument

    def by_output(self, rows: Batch) -> Iterator[tuple[Label, Batch]]:
        """The cells of those of some rows that are not skipped."""
        weights, numbers = rows.weights_or_none(), rows.row_numbers()
        if self.exists is None and rows.size == self.rows and not rows.skipped:
            cells, counts = self.batch, [self.rows] * len(self.names)
        else:
            numbers = numbers if weights is None else numbers[~np.isnan(weights)]
            positions = np.add.outer(np.arange(len(self.names)) * self.rows, numbers)
            chosen = (
                np.ones_like(positions, bool) if self.exists is None else self.exists[:, numbers]
            )
            cells, counts = self.batch.reordered(positions[chosen]), chosen.sum(axis=1).tolist()
        start = 0
        for name, count in zip(self.names, counts, strict=True):
            if count:
                yield name, cells.part(start, start + count)
            start += count

    def placed(self, error: InputError) -> InputError:
        return error  # An error about a whole row is numbered already.


class _CellPlaces(NamedTuple):
    names: tuple[Label, ...]
    rows: int
    single: bool

    def placed(self, error: InputError) -> InputError:
        if error.row is None:
            return error
        output, row = divmod(error.row, self.rows)
        return error.at(None if self.single else row).about(f"at {quote(self.names[output])}")


@dataclass(frozen=True)
class OutputForm(Form):
    outputs: tuple[Label, ...] | None = None
    ignore_index: Label | None = None

    @classmethod
    def shared_by(cls, forms: Sequence[Self]) -> Self:
        shared = {name: getattr(forms[0], name) for name in ("outputs", "ignore_index")}
        for name, value in shared.items():
            if any(getattr(form, name) != value for form in forms):
                raise SettingError(
                    f"metrics differ in {name}=, but read the same rows. Give all one."
                )
        return replace(super().shared_by(forms), **shared)

    def read(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Batch:
        y_true = with_own_labels(y_pred if self.takes_values else y_true)
        if isinstance(y_true, Mapping | Set) or is_scalar(y_true):
            with unnumbered():
                return self._read([y_true], [with_own_labels(y_pred)], sample_weight, single=True)
        return self._read(y_true, y_pred, sample_weight, single=False)

    def skipped_alike(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        """Cells too, so that every model is scored on the same ones."""
        first = batches[0].origin.names
        if any(batch.origin.names != first for batch in batches):
            raise InputError("has other outputs for one model than for another.", "y_pred")
        cells = super().skipped_alike([batch.origin.batch for batch in batches])
        for batch, own in zip(batches, cells, strict=True):
            batch.origin = replace(batch.origin, batch=own)
        return super().skipped_alike(batches)

    def one_row(self, value: Any) -> Any:
        if is_scalar(value) or isinstance(value, Set) or self._names_labels(value):
            return value
        if self.outputs and len(value) != len(self.outputs):
            raise InputError(
                f"{quote(value)} is no row, since a row has {len(self.outputs)} outputs."
            )
        return dict(zip(self.outputs or range(len(value)), value, strict=True))

    def truths_for(self, prediction: Any) -> Iterator[Any]:
        for label in (*self.declared_labels[:1], 1):
            yield dict.fromkeys(prediction, label) if isinstance(prediction, Mapping) else {}
        yield prediction

    def read_value(self, argument: str, value: Any) -> Any:
        row = self._as_dict(argument, None, self.one_row(with_own_labels(value)))
        if row is None:
            return super().read_value(argument, None)
        return {name: Form.read_value(self, argument, cell) for name, cell in row.items()}

    def _read(self, y_true: Any, y_pred: Any, weight: Any, *, single: bool) -> Batch:
        truth, prediction = self._table("y_true", y_true), self._table("y_pred", y_pred)
        rows = truth.values.shape[1]
        check_length("y_pred", prediction.values.shape[1], rows)
        names = self._names(truth, prediction) if rows else ()
        truth, prediction = (
            _paired("y_true", truth, prediction, names),
            _paired("y_pred", prediction, truth, names),
        )
        truth, prediction = _aligned("y_true", truth, names), _aligned("y_pred", prediction, names)
        exists = None
        if self.outputs is None and truth.given is not None and prediction.given is not None:
            exists = truth.given | prediction.given
        is_ignored = np.zeros(rows, np.bool_)  # in some output
        if self.ignore_index is not None:
            kept = not_ignored(truth.values, self.ignore_index)
            exists = kept if exists is None else exists & kept
            is_ignored |= ~kept.all(axis=0)
        weights = None if weight is None else read_weights(weight, rows)
        if weights is not None:
            check_length("sample_weight", len(weights), rows)
            if not self.omits_missing and np.isnan(weights).any():
                raise InputError.missing("sample_weight", int(np.isnan(weights).argmax()))
        cells = self._cells(truth, prediction, weights, exists, _CellPlaces(names, rows, single))
        if cells.skipped or not names:  # A row is skipped if it has no cell that counts.
            counted = ~np.isnan(cells.weights_or_ones()).reshape(len(names), rows)
            if not self.omits_missing and not (has_cells := counted.any(axis=0) | is_ignored).all():
                raise InputError.missing("y_true", int(has_cells.argmin()))
            weights = np.where(counted.any(axis=0), 1.0 if weights is None else weights, np.nan)
        nothing = Column(np.zeros(rows))
        batch = Batch.of(nothing, nothing, weights, single)
        batch.origin, batch.doubted = Cells(names, rows, cells, exists), cells
        return batch

    def _cells(
        self,
        truth: Table,
        prediction: Table,
        weights: Array | None,
        exists: Array | None,
        places: _CellPlaces,
    ) -> Batch:
        columns = [_by_output(truth.values), _by_output(prediction.values)]
        columns += [] if weights is None else [np.tile(weights, len(places.names))]
        absent = None if exists is None or exists.all() else ~exists.ravel()
        if absent is not None and absent.all() and self.ignore_index is not None:
            columns[:2] = [np.zeros(len(absent))] * 2
        elif absent is not None and not absent.all():  # Any valid cell will do until it is skipped.
            source = np.where(absent, absent.argmin(), np.arange(len(absent)))
            columns = [column[source] for column in columns]
        try:
            cells = super().read(*columns)
        except InputError as error:
            if absent is not None and error.row is not None and absent[error.row]:
                error = error.at(int(absent.argmin()))  # the cell that it was copied from
            raise places.placed(error) from None
        cells = cells if absent is None else cells.skipping(absent)
        cells.origin = places
        return cells

    def _names(self, truth: Table, prediction: Table) -> tuple[Label, ...]:
        if self.outputs is not None:
            return self.outputs
        names = truth.names or prediction.names or range(len(truth.values))
        if truth.given is not None and prediction.given is not None:
            names = tuple(dict.fromkeys([*(truth.names or ()), *(prediction.names or ())]))
        if len(names) > MOST_OUTPUTS:
            raise LimitError(f"There are more than {MOST_OUTPUTS:,} outputs. Is y_true (n, k)?")
        if len(set(map(type, names))) > 1:
            raise InputError("names outputs by strings and by numbers. Use one kind.", "y_true")
        return tuple(names)

    def _table(self, argument: str, values: Any) -> Table:
        if is_scalar(values) or isinstance(values, Set):
            raise refusal(argument, None, values, f"but y_true is a batch. {_SHAPES}")
        columns = frame_columns(values)
        names = columns and _labels(argument, None, [name for name, _ in columns])
        array = to_array(argument, values)
        if array.ndim == 2:
            return Table(names or None, array.T)
        if array.ndim != 1 or (array.dtype != object and len(array)):
            raise InputError(f"has shape {array.shape}. {_SHAPES}", argument)
        rows = [self._as_dict(argument, row, self._named(item)) for row, item in enumerate(array)]
        if not any(isinstance(item, Mapping | Set) or self._names_labels(item) for item in array):
            return _by_position(argument, array, rows)
        names = tuple(dict.fromkeys(name for row in rows for name in row or ()))
        if len(names) > MOST_OUTPUTS:
            raise LimitError(f"There are more than {MOST_OUTPUTS:,} outputs. Are they row ids?")
        cells = object_array([(row or {}).get(name) for name in names for row in rows])
        given = np.array([name in (row or ()) for name in names for row in rows], np.bool_)
        return Table(names, *(flat.reshape(len(names), len(rows)) for flat in (cells, given)))

    def _named(self, item: Any) -> Any:
        if isinstance(item, Set) or is_scalar(item) or self._names_labels(item):
            return item
        labelled = with_own_labels(item)
        return (
            labelled if is_scalar(labelled) else dict(enumerate(to_array("y_true", item).tolist()))
        )

    def _names_labels(self, item: Any) -> bool:
        """Whether it is a list of labels, which is how a file holds a set."""
        if not (self.outputs and isinstance(self.outputs[0], str)):
            return False
        is_list = isinstance(item, list | tuple | np.ndarray)
        if not (is_list and all(isinstance(label, str) for label in item)):
            return False
        return len(item) != len(self.outputs) or any(label in self.outputs for label in item)

    def _as_dict(self, argument: str, row: int | None, item: Any) -> dict[Label, Any] | None:
        if isinstance(item, Mapping):
            return dict(zip(_labels(argument, row, list(item)), item.values(), strict=True))
        if is_scalar(item):
            if is_missing(item):
                return None
            raise refusal(argument, row, item, f"which is not a row of outputs. {_SHAPES}")
        if self.outputs is None:
            raise refusal(
                argument, row, item, "but a set of labels needs outputs= to list them all."
            )
        present = set(_labels(argument, row, list(item)))
        if unknown := present.difference(self.outputs):
            raise refusal(
                argument, row, item, f"but outputs= lacks {quote(min(unknown, key=repr))}."
            )
        return {name: int(name in present) for name in self.outputs}


def _by_output(values: Array) -> Array:
    """`values.ravel()`. A transposed array is copied in blocks that fit the cache."""
    if values.flags.c_contiguous:
        return values.ravel()
    cells, step = np.empty_like(values, order="C"), max(256, 65_536 // len(values))
    for start in range(0, values.shape[1], step):
        cells[:, start : start + step] = values[:, start : start + step]
    return cells.ravel()


def _labels(argument: str, row: int | None, names: Sequence[Any]) -> tuple[Label, ...]:
    try:
        labels = tuple(map(plain_label, names))
    except UnusableValueError:
        problem = "but outputs are named by strings or whole numbers."
        raise refusal(argument, row, names, problem) from None
    if len(set(labels)) < len(labels):
        raise refusal(argument, row, names, "which names an output twice. Keep one.")
    return labels


def _by_position(argument: str, items: Array, rows: list[dict[Label, Any] | None]) -> Table:
    width = next((len(row) for row in rows if row is not None), 0)
    for number, row in enumerate(rows):
        if row is not None and len(row) != width:
            raise refusal(argument, number, items[number], f"but other rows have {width} outputs.")
    cells = object_array([row and row[output] for output in range(width) for row in rows])
    if not width:  # Rows that are all missing say nothing of the outputs.
        return Table((), cells.reshape(0, len(rows)), np.zeros((0, len(rows)), np.bool_))
    return Table(None, cells.reshape(width, len(rows)))


def _paired(argument: str, table: Table, other: Table, names: tuple[Label, ...]) -> Table:
    """Columns that go by position follow the other argument's, if those are to be reordered."""
    is_shuffled = other.given is None and reordering(other.names or (), names)
    goes_by_position = table.given is None and set(table.names or ()).isdisjoint(names)
    if not (is_shuffled and goes_by_position and len(table.values) == len(names)):
        return table
    if table.names is None:
        raise InputError(
            "has unnamed columns, and the other argument's are in another order than outputs=. "
            "Name these too, or put those in order.",
            argument,
        )
    return table._replace(names=other.names)


def _aligned(argument: str, table: Table, names: tuple[Label, ...]) -> Table:
    """The table with a row for each name. Columns that have other names go by position."""
    own, rows = table.names, table.values.shape[1]
    if own == names or not rows:
        return table if rows else Table(names, np.empty((0, 0)))
    if table.given is None:
        if order := reordering(own or (), names):
            return Table(names, table.values[order])
        if len(table.values) != len(names) or not set(own or ()).isdisjoint(names):
            raise InputError(
                f"has the outputs {quote(own or len(table.values))}, but {quote(names)} are "
                "needed. Give both arguments the same outputs.",
                argument,
            )
        return table
    position = {name: index for index, name in enumerate(names)}
    if unknown := [name for name in own or () if name not in position]:
        raise InputError(f"has the output {quote(unknown[0])}, which is not expected.", argument)
    values, given = np.full((len(names), rows), None), np.zeros((len(names), rows), np.bool_)
    places = [position[name] for name in own or ()]
    values[places], given[places] = table.values, table.given
    return Table(names, values, given)

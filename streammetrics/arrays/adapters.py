"""Other libraries' containers as NumPy arrays, with NaN or None for what is missing.

No library is imported here: whoever holds one of its objects has imported it already.
"""

import sys
from collections.abc import Collection, Mapping, Sequence, Set
from typing import Any, TypeAlias

import numpy as np

from streammetrics.errors import InputError
from streammetrics.values.scalars import LARGEST_FLOAT_LABEL

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

ARROW_TEXT = "string", "large_string", "string_view"


class LabelledScores:
    """Class scores with a label for each column: a data frame, without a library for it."""

    def __init__(self, matrix: Array, labels: Sequence[Any]) -> None:
        self.matrix, self.labels, self.shape = matrix, labels, matrix.shape

    def __len__(self) -> int:
        return len(self.matrix)


def is_from(values: object, library: str, *class_names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(
        values, tuple(getattr(module, name, ()) for name in class_names)
    )


def tensor_view(values: Any) -> Any:
    """A tensor as the array that shares its memory, if there is one. Anything else as it is."""
    if is_from(values, "torch", "Tensor") and values.is_cpu:
        try:
            return values.numpy(force=True)
        except TypeError:  # It is sparse, or NumPy lacks its type.
            pass
    return values


def frame_columns(values: Any) -> list[tuple[Any, Any]] | None:
    """The names and columns of a data frame, or None for anything else."""
    if isinstance(values, LabelledScores):
        return list(zip(values.labels, values.matrix.T, strict=True))
    if is_from(values, "pandas", "DataFrame"):
        return list(values.items())
    if is_from(values, "polars", "DataFrame"):
        return [(column.name, column) for column in values.get_columns()]
    if is_from(values, "pyarrow", "Table", "RecordBatch"):
        return list(zip(values.schema.names, values.columns, strict=True))
    return None


def held_by_arrow(column: Any) -> Any:
    """The Arrow array that a column is, or that pandas keeps it in. None for any other."""
    stored = column.array if is_from(column, "pandas", "Series", "Index") else column
    if is_from(stored, "pandas.arrays", "ArrowExtensionArray"):
        return stored.__arrow_array__()
    return stored if is_from(stored, "pyarrow", "Array", "ChunkedArray") else None


def with_own_labels(scores: Any) -> Any:
    """A row of a data frame as `{label: score}`, unless its labels are just its positions."""
    if is_from(scores, "pandas", "Series") and len(scores) > 1:
        return scores if list(scores.index) == list(range(len(scores))) else scores.to_dict()
    return scores


def in_order_of(y_true: Any, y_pred: Any) -> Any:
    """`y_pred`, reordered if its columns or its index have the truth's names in another order."""
    if is_from(y_true, "pandas", "Series") and is_from(y_pred, "pandas", "Series"):
        order = reordering(list(y_pred.index), list(y_true.index))
        return y_pred.iloc[order] if order else y_pred
    names, own = ([name for name, _ in frame_columns(side) or ()] for side in (y_true, y_pred))
    order = reordering(own, names)
    return to_array("y_pred", y_pred)[:, order] if order else y_pred


def reordering(own: Sequence[Any], names: Sequence[Any]) -> list[int] | None:
    """Where each name is in `own`, if that has the same distinct names in another order."""
    position = {name: index for index, name in enumerate(own)}
    are_same = len(position) == len(own) == len(names) and position.keys() == set(names)
    return [position[name] for name in names] if are_same and own != names else None


def object_array(items: Collection[Any]) -> Array:
    """One element for each item, even where the items are sequences."""
    return np.fromiter(items, dtype=object, count=len(items))


def as_objects(array: Array) -> Array:
    """Like `astype(object)`, which would turn times in nanoseconds into integers."""
    is_temporal = array.dtype.kind in "Mm" and array.ndim == 1
    return object_array(array) if is_temporal else array.astype(object, copy=False)


def as_list(column: Any) -> list[Any]:
    values: list[Any] = as_objects(to_array("source", column)).tolist()
    return values


def to_array(argument: str, values: Any) -> Array:
    if isinstance(values, list | tuple):
        return object_array(values)
    if is_from(values, "numpy.ma", "MaskedArray"):
        return _with_missing(to_array(argument, values.data), np.ma.getmaskarray(values))
    if isinstance(values, np.ndarray):
        return _with_numpy_type(np.asarray(values))
    if (columns := frame_columns(values)) is not None:
        return side_by_side([to_array(argument, column) for _, column in columns], len(values))
    if is_from(values, "torch", "Tensor"):
        tensor = values.detach().cpu().to_dense()
        return np.asarray((tensor.double() if tensor.is_floating_point() else tensor).numpy())
    if is_from(values, "pandas", "Series", "Index"):
        return _from_pandas(values)
    if is_from(values, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(sys.modules["pandas"].Series(values))
    if is_from(values, "polars", "Series"):
        return _from_polars(values)
    if is_from(values, "pyarrow", "Array", "ChunkedArray"):
        try:
            return _from_arrow(values)
        except (ValueError, OverflowError) as error:  # such as two fields with one name
            problem = f"has values that Python cannot hold ({error}). Convert the column."
            raise InputError(problem, argument) from None
    if hasattr(values, "__array__"):
        return _with_numpy_type(np.asarray(values))
    if isinstance(values, Collection) and not isinstance(values, Set | Mapping):
        return object_array(values)
    raise InputError(
        f"is a {type(values).__name__}, which has no fixed rows. Pass a list or an array.", argument
    )


def to_column(argument: str, values: Any) -> Array:
    """Like `to_array`, but `(n, 1)` becomes `(n,)`."""
    array = to_array(argument, values)
    return array[:, 0] if array.shape[1:] == (1,) else array


def _with_numpy_type(array: Array) -> Array:
    """JAX's bfloat16 and its smaller kin all fit a float64."""
    return array.astype(np.float64) if array.dtype.type.__module__ == "ml_dtypes" else array


def _with_missing(array: Array, missing: Array) -> Array:
    if not missing.any():
        return array
    if array.dtype.kind in "Mm":
        return np.where(missing, np.array("NaT", array.dtype), array)
    # Large integers are ids, which a float would round.
    fits_float = array.dtype.kind in "bf" or (
        array.dtype.kind in "iu" and max(int(array.max()), -int(array.min())) <= LARGEST_FLOAT_LABEL
    )
    marked = array.astype(np.float64 if fits_float else object)
    marked[missing] = np.nan if fits_float else None
    return marked


def side_by_side(columns: list[Array], rows: int) -> Array:
    if not all(column.dtype.kind in "biuf" for column in columns):
        columns = list(map(as_objects, columns))
    return np.column_stack(columns) if columns else np.empty((rows, 0))


def _from_pandas(series: Any) -> Array:
    if isinstance(series.dtype, np.dtype):
        return np.asarray(series.to_numpy())
    held = held_by_arrow(series)
    if held is not None and (series.dtype.kind in "Mm" or _extension_of(held) == "arrow.uuid"):
        return _from_arrow(held)
    if series.dtype.kind == "M":  # In UTC, and without an object for each row.
        return np.asarray(series.to_numpy(series.dtype.base))
    stored = getattr(series.dtype, "numpy_dtype", None)
    if stored is not None and stored.kind in "biuf":
        filled = series.to_numpy(dtype=stored, na_value=stored.type(0))
        return _with_missing(filled, np.asarray(series.isna()))
    return np.asarray(series.astype(object).to_numpy())


def _from_polars(series: Any) -> Array:
    if str(series.dtype).endswith("Int128"):
        return object_array(series.to_list())
    if series.null_count() and (series.dtype.is_integer() or series.dtype.is_float()):
        return _with_missing(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if series.dtype.is_nested():
        return object_array(series.to_list())
    return np.asarray(series.to_numpy())


def _extension_of(array: Any) -> str | None:
    return getattr(array.type, "extension_name", None)


def decoded(encoded: Any) -> Any:
    """An Arrow dictionary array as a plain one."""
    values = encoded.dictionary
    if str(values.type) in ARROW_TEXT:  # Arrow cannot take from the string views of polars.
        values = values.cast("large_string")
    return values.take(encoded.indices)


def _from_arrow(array: Any) -> Array:
    pyarrow = sys.modules["pyarrow"]
    types = pyarrow.types
    if types.is_dictionary(array.type):
        chunks = list(map(decoded, getattr(array, "chunks", [array])))
        return _from_arrow(pyarrow.chunked_array(chunks)) if chunks else np.empty(0)
    if types.is_date64(array.type):
        return _from_arrow(array.cast(pyarrow.date32()))
    if _extension_of(array) == "arrow.uuid":
        return object_array(array.to_pylist())
    if _extension_of(array) in ("pandas.interval", "pandas.period"):
        values = np.full(len(array), None)  # pandas cannot take nulls among whole-number intervals.
        values[np.asarray(array.is_valid())] = object_array(array.drop_null().to_pandas())
        return values
    if types.is_integer(array.type) and array.null_count:
        return _with_missing(np.asarray(array.fill_null(0)), np.asarray(array.is_null()))
    if types.is_map(array.type):
        return object_array([None if row is None else dict(row) for row in array.to_pylist()])
    if types.is_interval(array.type):
        raise ValueError("intervals, whose months have no fixed length")
    if types.is_nested(array.type):
        return object_array(array.to_pylist())
    return np.asarray(array.to_numpy(zero_copy_only=False))

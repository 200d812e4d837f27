"""MLlib's vectors, which reach Arrow as structs of `type`, `size`, `indices` and `values`."""

from typing import Any

import numpy as np

from streammetrics.errors import LimitError
from streammetrics.extras import import_extra

MOST_VALUES = 2**27  # in one batch, where they take 1 GiB

_SPARSE = 0


def as_lists(vectors: Any, name: str) -> Any:
    """An Arrow column of dense and sparse vectors as lists of all their values. Nulls stay."""
    pyarrow = import_extra("pyarrow", "spark")
    kinds, sizes, indices, values = vectors.flatten()
    is_sparse = np.asarray(kinds.fill_null(-1)) == _SPARSE
    if not is_sparse.any():
        return values
    stored = np.asarray(values.value_lengths().fill_null(0))
    lengths = np.where(is_sparse, np.asarray(sizes.fill_null(0)), stored)
    offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))
    if offsets[-1] > MOST_VALUES:
        raise LimitError(
            f"column {name!r} holds vectors of {lengths.max():,} values, past the limit of "
            f"{MOST_VALUES:,} in a batch. If they are class scores and not features, lower "
            "spark.sql.execution.arrow.maxRecordsPerBatch."
        )
    rows = np.repeat(np.arange(len(vectors)), stored)
    places = np.arange(len(rows)) - (np.cumsum(stored) - stored)[rows]
    places[is_sparse[rows]] = np.asarray(indices.flatten())
    dense = np.zeros(offsets[-1])
    dense[offsets[rows] + places] = np.asarray(values.flatten())
    return pyarrow.ListArray.from_arrays(offsets, dense, mask=vectors.is_null())

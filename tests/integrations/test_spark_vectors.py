"""MLlib's vectors in the form in which Spark hands them to Arrow."""

import pyarrow as pa
import pytest

import streammetrics as sm
from streammetrics.integrations.spark.vectors import as_lists

VECTOR = pa.struct(
    {
        "type": pa.int8(),
        "size": pa.int32(),
        "indices": pa.list_(pa.int32()),
        "values": pa.list_(pa.float64()),
    }
)


def dense(*values):
    return {"type": 1, "size": None, "indices": None, "values": values}


def sparse(size, indices, values):
    return {"type": 0, "size": size, "indices": indices, "values": values}


def test_dense_sparse_and_null():
    rows = [dense(9.0), sparse(3, [0, 2], [0.4, 0.6]), None, dense(0.1, 0.2), sparse(2, [], [])]
    expected = [[9], [0.4, 0, 0.6], None, [0.1, 0.2], [0, 0]]
    for start in range(len(rows)):
        for stop in range(start, len(rows) + 1):
            assert (
                as_lists(pa.array(rows, VECTOR)[start:stop], "p").to_pylist()
                == expected[start:stop]
            )


def test_hashed_features_are_refused():
    with pytest.raises(sm.LimitError, match="'features' holds vectors of 262,144"):
        as_lists(pa.array([sparse(2**18, [7], [1.0])] * 1000, VECTOR), "features")

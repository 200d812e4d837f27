"""Arrays for sorting a batch, which the next batch uses again.

The C library hands freed blocks of this size back to the system, and touching fresh pages costs
more than the sorting does.
"""

from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject

import numpy as np


cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject* item)


cdef enum:
    SMALLEST = 1 << 13  # words, as are the next
    MOST_KEPT = 1 << 21

cdef list kept = []


def scratch(Py_ssize_t size):
    """An int64 array with any content. A block is free once no view of it is left."""
    cdef Py_ssize_t index, total = size
    if not SMALLEST <= size <= MOST_KEPT // 2:
        return np.empty(size, np.int64)
    for index in range(len(kept)):
        if Py_REFCNT(PyList_GET_ITEM(kept, index)) == 1 and size <= len(kept[index]) < 2 * size:
            return kept[index][:size]
        total += len(kept[index])
    if total > MOST_KEPT:
        kept.clear()
    block = np.empty(size, np.int64)
    kept.append(block)
    return block[:size]

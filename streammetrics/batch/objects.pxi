"""Loops over columns of strings and objects, where NumPy has no quick way."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from streammetrics.batch._row cimport Value, read_scalar

import numpy as np


cdef enum:
    SLOT_BITS = 12


cdef inline size_t slot_for(const char* item, Py_ssize_t size) noexcept:
    cdef uint64_t code = 0
    cdef uint32_t character
    cdef Py_ssize_t i
    for i in range(size // 4):
        memcpy(&character, item + 4 * i, 4)
        code = 31 * code + character
    return (code * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)


def find_repeats(array):
    """Some rows of a string array, and for every row which of them it equals."""
    cdef Py_ssize_t[1 << SLOT_BITS] rows, numbers
    cdef Py_ssize_t row, size = array.itemsize, length = len(array)
    cdef bytearray packed = bytearray(length * sizeof(Py_ssize_t))
    cdef Py_ssize_t* codes = <Py_ssize_t*><char*>packed
    cdef list chosen = []
    cdef Py_buffer view
    cdef size_t slot
    memset(rows, 0xFF, sizeof(rows))
    PyObject_GetBuffer(np.ascontiguousarray(array), &view, PyBUF_C_CONTIGUOUS)
    cdef const char* items = <const char*>view.buf
    try:
        for row in range(length):
            slot = slot_for(items + row * size, size)
            if rows[slot] < 0 or memcmp(items + row * size, items + rows[slot] * size, size):
                rows[slot], numbers[slot] = row, len(chosen)
                chosen.append(row)
            codes[row] = numbers[slot]
    finally:
        PyBuffer_Release(&view)
    return chosen, np.frombuffer(packed, np.intp)


def is_none(objects):
    """Which items of a list or an array are None, without comparing any."""
    cdef list items = objects if type(objects) is list else objects.tolist()
    cdef bytearray found = bytearray(len(items))
    cdef Py_ssize_t row
    for row in range(len(found)):
        (<char*>found)[row] = items[row] is None
    return np.frombuffer(found, np.bool_)


def number_objects(list items):
    """A code for each item, and the items that the codes stand for."""
    cdef dict numbers = {}
    cdef list distinct = []
    cdef int64_t[::1] codes = np.empty(len(items), np.int64)
    cdef Py_ssize_t row
    for row in range(codes.shape[0]):
        item = items[row]
        try:
            number = numbers.setdefault(item, len(distinct))
        except TypeError:  # What cannot be hashed or compared gets a code of its own.
            number = len(distinct)
        codes[row] = number
        if codes[row] == len(distinct):
            distinct.append(item)
    return codes.base, distinct


cdef inline bint is_plain_label(item) noexcept:
    cdef Value value
    return (type(item) is str or type(item) is int) and read_scalar(&value, item)


cpdef bint is_plain_key(item) except -1:
    """Whether a value is a group or an id just as it stands."""
    if type(item) is not tuple:
        return is_plain_label(item)
    for part in <tuple>item:
        if not is_plain_label(part):
            return False
    return len(<tuple>item) > 1


cpdef tuple kinds_of(key):
    """Which parts of a key are strings. Only keys that are alike in this can be sorted together."""
    if type(key) is tuple:
        return tuple([type(part) is str for part in <tuple>key])
    return (True,) if type(key) is str else (False,)


def numbers_alike(list items not None):
    """int64 if all are integers that fit, float64 if all are floats, and otherwise None."""
    cdef int64_t[::1] words = np.empty(len(items), np.int64)
    cdef bint are_floats = len(items) and type(items[0]) is float
    cdef int overflows = 0
    cdef Py_ssize_t row
    for row in range(words.shape[0]):
        item = items[row]
        if are_floats and type(item) is float:
            (<double*>&words[row])[0] = item
        elif not are_floats and type(item) is int:
            words[row] = PyLong_AsLongLongAndOverflow(item, &overflows)
        else:
            return None
        if overflows:
            return None
    return words.base.view(np.float64) if are_floats else words.base

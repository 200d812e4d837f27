"""NumPy's scalars as Python's, by the quickest call for each type."""

from cpython.number cimport PyNumber_Float, PyNumber_Index

import numpy as np


cdef frozenset INTEGER_TYPES = frozenset([np.dtype(code).type for code in "bBhHiIlLqQ"])
cdef frozenset OTHERS = frozenset([np.float16, np.float32, np.bool_, np.str_])
cdef object BOOLEAN = np.bool_, STRING = np.str_


cdef object unboxed(value):
    """Any other value is returned as it is."""
    if type(value) in INTEGER_TYPES:
        return PyNumber_Index(value)
    if type(value) not in OTHERS:
        return value
    if type(value) is BOOLEAN:
        return bool(value)
    return str(value) if type(value) is STRING else PyNumber_Float(value)

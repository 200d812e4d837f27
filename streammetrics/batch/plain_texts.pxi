"""The batch of texts that need no converting or explaining."""

import numpy as np

from streammetrics.values.scalars import is_unicode


LONGEST_TEXT = 10_000_000

cdef object empty = np.empty, OBJECT = np.dtype(object)


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cpdef bint is_plain(text) except -1:
    if type(text) is not str or len(<str>text) > LONGEST_TEXT:
        return False
    return PyUnicode_IS_ASCII(text) or is_unicode((text,))


cpdef tuple plain_references(given):
    """One sentence's references, or None."""
    cdef tuple texts = tuple(given) if type(given) is list or type(given) is tuple else (given,)
    for text in texts:
        if not is_plain(text):
            return None
    return texts or None


def plain_texts(list y_true not None, list y_pred not None, bint single):
    """The batch of two lists of one length, or None if any row is unusual or wrong."""
    cdef Py_ssize_t row, size = len(y_pred)
    truth, prediction = empty(size, OBJECT), empty(size, OBJECT)
    for row in range(size):
        references, hypothesis = plain_references(y_true[row]), y_pred[row]
        if references is None or not is_plain(hypothesis):
            return None
        truth[row], prediction[row] = references, hypothesis
    return Batch.of(Column(truth), Column(prediction), None, single)

"""The row dispatch: states that change together or not at all.

Plain rows and plain NumPy arrays are taken here, without a Python frame. Whatever is unusual or
wrong is handed to `_read`, so that there is one place to convert and one to explain.
"""

from cpython.object cimport PyTypeObject

from streammetrics.inputs._batch cimport plain_batch
from streammetrics.inputs._row cimport read_row

from types import MethodDescriptorType

import numpy as np

from streammetrics.errors import InputError


cdef extern from "Python.h":
    ctypedef struct PyMethodDef:
        pass

    ctypedef struct PyMethodDescrObject:
        PyMethodDef* d_method

    object PyDescr_NewMethod(PyTypeObject* owner, PyMethodDef* method)


cdef frozenset NUMPY_SCALARS = frozenset([np.dtype(code).type for code in "?bBhHiIlLqQefU"])


cdef inline bint take_row(Ledger ledger, truth, prediction, weight, int sign) except -1:
    cdef Row row
    if not (read_row(&row, truth, prediction, weight) and admits(ledger, &row, weight, sign)):
        return False
    add_row(ledger, &row, sign)
    return True


cdef object unboxed(value):
    return value.item() if type(value) in NUMPY_SCALARS else value


def own_method(method, owner):
    """The same compiled method, as one of `owner`'s own.

    CPython calls such a method about 30 ns faster than an inherited one.
    """
    if type(method) is not MethodDescriptorType or not issubclass(owner, method.__objclass__):
        return method
    return PyDescr_NewMethod(<PyTypeObject*>owner, (<PyMethodDescrObject*>method).d_method)


cdef class Ledger:
    def __cinit__(self):
        self._tally, self._states = Tally.__new__(Tally), ()

    def _bind(self, Tally tally not None, tuple states not None, bint takes_weights):
        cdef State state
        for state in states:
            state.tally = tally
        self._tally, self._states, self.takes_weights = tally, states, takes_weights

    def update(self, y_true, y_pred, sample_weight=None):
        """update($self, /, y_true, y_pred, sample_weight=None)\n--\n
        Add one row or a batch, all of it or none, and return self.
        """
        cdef Batch batch = None
        if take_row(self, y_true, y_pred, sample_weight, 1):
            return self
        if self.takes_weights or sample_weight is None:
            batch = plain_batch(y_true, y_pred, sample_weight)
        if batch is None:
            if take_row(self, unboxed(y_true), unboxed(y_pred), unboxed(sample_weight), 1):
                return self
            batch = self._read(y_true, y_pred, sample_weight)
        Ledger._check(self, batch)
        Ledger._add(self, batch)
        return self

    def revert(self, y_true, y_pred, sample_weight=None):
        """revert($self, /, y_true, y_pred, sample_weight=None)\n--\n
        Take rows out again, exactly, and return self.
        """
        if not take_row(self, y_true, y_pred, sample_weight, -1):
            self._plan_rows(self._read(y_true, y_pred, sample_weight), {}, -1)()
        return self

    def _take_row(self, y_true, y_pred, sample_weight, keys, Ledger witness not None):
        """Add one plain row both here and to `witness`, or return false and change nothing."""
        cdef Row row
        if not (
            read_row(&row, y_true, y_pred, sample_weight)
            and admits(witness, &row, None, 1)
            and admits(self, &row, sample_weight, 1)
        ):
            return False
        add_row(witness, &row, 1)
        add_row(self, &row, 1)
        return True

    cpdef _check(self, Batch batch):
        self._tally.check_room(batch.totals)
        for state in self._states:
            (<State>state).check(batch)

    cpdef _add(self, Batch batch):
        for state in self._states:
            (<State>state).add(batch)
        self._tally.add(batch.totals, 1)

    def _check_combine(self, Ledger other not None, int sign):
        if sign > 0:
            self._tally.check_room(other._tally.totals)
            for mine, theirs in zip(self._states, other._states):
                mine.check_merge(theirs)
        elif not self._tally.covers(other._tally.totals) or not all(
            [mine.covers(theirs) for mine, theirs in zip(self._states, other._states)]
        ):
            raise InputError(
                "These rows were not all added, so they cannot be reverted. "
                "Pass the same values and weights as to update()."
            )

    def _combine(self, Ledger other not None, int sign):
        for mine, theirs in zip(self._states, other._states):
            mine.combine(theirs, sign)
        self._tally.add(other._tally.totals, sign)

"""`update` and `revert` of plain metrics.

Plain rows and plain NumPy arrays are taken here, without a Python frame. Whatever is unusual or
wrong is handed to the form, so that there is one place to convert and one to explain.
"""

from cpython.object cimport PyTypeObject

from streammetrics.core._intake cimport Intake, is_pair, read_plain_row
from streammetrics.core._plan cimport Plan, require_whole
from streammetrics.core._state_set cimport StateSet, add_row, add_rows, admits
from streammetrics.inputs._batch cimport Batch
from streammetrics.inputs._row cimport Row
from streammetrics.inputs._unboxing cimport unboxed

from types import MethodDescriptorType

import numpy as np

from streammetrics.errors import InputError


cdef extern from "Python.h":
    ctypedef struct PyMethodDef:
        pass

    ctypedef struct PyMethodDescrObject:
        PyMethodDef* d_method

    object PyDescr_NewMethod(PyTypeObject* owner, PyMethodDef* method)


cdef object ndarray = np.ndarray


def own_method(method, owner):
    """The same compiled method, as one of `owner`'s own.

    CPython calls such a method about 30 ns faster than an inherited one.
    """
    if type(method) is not MethodDescriptorType or not issubclass(owner, method.__objclass__):
        return method
    return PyDescr_NewMethod(<PyTypeObject*>owner, (<PyMethodDescrObject*>method).d_method)


cdef inline bint take_row(Dispatch leaf, truth, prediction, weight, int sign) except -1:
    cdef Row row
    if leaf._intake is None:
        raise TypeError(f"This {type(leaf).__name__} was made without calling its constructor.")
    if read_plain_row(leaf._intake, &row, truth, prediction, weight) and admits(leaf, &row, sign):
        add_row(leaf, &row, sign)
        return True
    return False


cdef class Dispatch(StateSet):
    cdef public Intake _intake

    def _bind(self, StateSet part not None):
        """Use the states of `part` from now on, shared with it."""
        require_whole(part)
        self.tally, self.states, self.is_damaged = part.tally, part.states, False

    def update(self, y_true=..., y_pred=..., sample_weight=None, *, values=...):
        """update($self, /, y_true=..., y_pred=..., sample_weight=None, *, values=...)\n--\n
        Add one row or a batch, all of it or none, and return self.

        Metrics that need no labels take one argument, `values`.
        """
        cdef Batch batch
        if not is_pair(self._intake, y_true, y_pred, values):
            y_true, y_pred = self._intake.pair_from(y_true, y_pred, values)
        if take_row(self, y_true, y_pred, sample_weight, 1):
            return self
        if type(y_true) is not ndarray:
            if take_row(self, unboxed(y_true), unboxed(y_pred), unboxed(sample_weight), 1):
                return self
        require_whole(self)
        try:
            batch = self._intake.read(y_true, y_pred, sample_weight)
            StateSet._check(self, batch)
        except InputError as error:
            self._intake.reword(error)
            raise
        StateSet._prepare(self, batch)
        self._intake.warn(batch)
        try:
            add_rows(self, batch)
        except BaseException:
            self.is_damaged = True
            raise
        return self

    def revert(self, y_true=..., y_pred=..., sample_weight=None, *, values=...):
        """revert($self, /, y_true=..., y_pred=..., sample_weight=None, *, values=...)\n--\n
        Take rows out again, exactly, and return self.
        """
        cdef Plan plan
        if not is_pair(self._intake, y_true, y_pred, values):
            y_true, y_pred = self._intake.pair_from(y_true, y_pred, values)
        if not take_row(self, y_true, y_pred, sample_weight, -1):
            plan = Plan(self)
            try:
                self._plan_rows(self._intake.read(y_true, y_pred, sample_weight), -1, plan)
            except InputError as error:
                self._intake.reword(error)
                raise
            plan.commit()
        return self

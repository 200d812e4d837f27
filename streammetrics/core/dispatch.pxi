"""`update` and `revert` of plain metrics.

Plain rows and plain NumPy arrays are taken here, without a Python frame. Whatever is unusual or
wrong is handed to the form, so that there is one place to convert and one to explain.
"""

from cpython.object cimport PyTypeObject

from streammetrics.batch._batch cimport Batch, unboxed
from streammetrics.batch._row cimport Row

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


cdef int take_any(Dispatch leaf, truth, prediction, weight) except -1:
    """Add a batch, or a row that may need converting."""
    cdef Batch batch
    if type(truth) is not ndarray:
        if take_row(leaf, unboxed(truth), unboxed(prediction), unboxed(weight), 1):
            return 0
    require_whole(leaf)
    try:
        batch = leaf._intake.read(truth, prediction, weight)
        StateSet._check(leaf, batch)
    except InputError as error:
        leaf._intake.reword(error)
        raise
    StateSet._prepare(leaf, batch)
    leaf._intake.warn(batch)
    leaf._changes += 1
    try:
        add_rows(leaf, batch)
    except BaseException as error:
        leaf.damage = damage_by(error)
        raise
    return 0


cdef class Dispatch(StateSet):
    cdef public Intake _intake

    def _bind(self, StateSet part not None):
        """Use the states of `part` from now on, shared with it."""
        require_whole(part)
        self.tally, self.states, self.damage = part.tally, part.states, WHOLE
        self._changes += 1

    def update(self, y_true=..., y_pred=..., sample_weight=None, *, values=...):
        """update($self, /, y_true=..., y_pred=..., sample_weight=None, *, values=...)\n--\n
        Add one row or a batch, all of it or none, and return self.

        Metrics that need no labels take one argument, `values`.
        """
        if not is_pair(self._intake, y_true, y_pred, values):
            pair = self._intake.pair_from(y_true, y_pred, values)
            take_any(self, pair[0], pair[1], sample_weight)
        elif not take_row(self, y_true, y_pred, sample_weight, 1):
            take_any(self, y_true, y_pred, sample_weight)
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

from streammetrics.core._intake cimport Intake
from streammetrics.core._plan cimport Part
from streammetrics.wrappers.tree._axes cimport RowKeys
from streammetrics.wrappers.tree._guard cimport GuardState


cdef class Router:
    cdef Part root
    cdef int keywords
    cdef public Intake _intake
    cdef public GuardState _guard


cdef bint take_row(Router router, truth, prediction, weight, const RowKeys* keys) except -1

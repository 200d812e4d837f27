"""The leaves that a batch goes to, each with a range of its reordered rows."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE

from streammetrics.core._plan cimport Part
from streammetrics.core._state_set cimport StateSet, add_rows
from streammetrics.states._state cimport State, prefetch

cdef enum:
    BLOCK = 16  # leaves that are fetched into the cache together


@cython.final
cdef class Leaves:
    def __cinit__(self):
        self.parts = []

    def __dealloc__(self):
        PyMem_Free(self.bounds)

    cdef int append(self, part, Py_ssize_t start, Py_ssize_t stop) except -1:
        cdef Py_ssize_t count = len(self.parts)
        cdef void* wider
        if count == self.capacity:
            wider = PyMem_Realloc(self.bounds, 2 * (2 * count + 8) * sizeof(int64_t))
            if wider == NULL:
                raise MemoryError
            self.bounds, self.capacity = <int64_t*>wider, 2 * count + 8
        self.bounds[2 * count], self.bounds[2 * count + 1] = start, stop
        self.parts.append(part)
        return 0

    cdef int plan(self, Batch batch, int sign, Plan plan, bint need_checks) except -1:
        """Without `need_checks`, the leaves are state sets that cannot refuse these rows."""
        cdef Py_ssize_t i
        if not need_checks:
            self.batch = batch
            plan.then(self.add_rows)
            return 0
        for i in range(len(self.parts)):
            rows = batch.part(self.bounds[2 * i], self.bounds[2 * i + 1])
            (<Part>self.parts[i])._plan_rows(rows, sign, plan)
        return 0

    def add_rows(self):
        cdef Py_ssize_t i, count = len(self.parts)
        cdef Batch rows = self.batch.part(0, 0)
        for i in range(count):
            if i % BLOCK == 0:
                fetch(self.parts, i, min(i + BLOCK, count))
            rows.become_part(self.batch, self.bounds[2 * i], self.bounds[2 * i + 1])
            add_rows(<StateSet>self.parts[i], rows)


cdef void fetch(list parts, Py_ssize_t start, Py_ssize_t stop) noexcept:
    """With many groups, the time goes on cache misses. Level by level, they overlap."""
    cdef Py_ssize_t i, j
    cdef PyObject* states
    cdef int depth
    for i in range(start, stop):
        prefetch(PyList_GET_ITEM(parts, i))
    for i in range(start, stop):
        prefetch(<PyObject*>(<StateSet>PyList_GET_ITEM(parts, i)).tally)
        prefetch(<PyObject*>(<StateSet>PyList_GET_ITEM(parts, i)).states)
    for depth in range(3):
        for i in range(start, stop):
            states = <PyObject*>(<StateSet>PyList_GET_ITEM(parts, i)).states
            for j in range(PyTuple_GET_SIZE(<tuple>states)):
                if depth == 0:
                    prefetch(PyTuple_GET_ITEM(<tuple>states, j))
                else:
                    (<State>PyTuple_GET_ITEM(<tuple>states, j)).fetch(depth)

"""The leaves that a batch goes to, each with a range of its reordered rows."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int64_t

from streammetrics.batch._batch cimport Batch, load
from streammetrics.batch._row cimport Row
from streammetrics.core._core cimport Part, Plan, StateSet, add_row, add_rows
from streammetrics.states._state cimport State, prefetch


cdef enum:
    LEAD = 5  # by how many leaves each level of pointers is fetched ahead of the next
    FEWEST_ROWS = 8  # for a leaf to take as a batch


@cython.final
cdef class Leaves:
    cdef list parts
    cdef int64_t* bounds
    cdef Py_ssize_t capacity
    cdef Batch batch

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
        """Without `need_checks`, the leaves are state sets that cannot refuse these rows.

        The rows then all have a weight.
        """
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
        cdef Py_ssize_t i, index, start, stop, count = len(self.parts)
        cdef Batch batch = self.batch, rows = batch.part(0, 0)
        cdef Row row
        for i in range(count):
            if i + 5 * LEAD < count:
                fetch_ahead(self.parts, i)
            start, stop = self.bounds[2 * i], self.bounds[2 * i + 1]
            if stop - start >= FEWEST_ROWS or batch.others is not None:
                rows.become_part(batch, start, stop)
                add_rows(<StateSet>PyList_GET_ITEM(self.parts, i), rows)
                continue
            for index in range(start, stop):
                if load(batch, index, &row):
                    add_row(<StateSet>PyList_GET_ITEM(self.parts, i), &row, 1)


cdef inline PyObject* states_at(list parts, Py_ssize_t i) noexcept:
    return <PyObject*>(<StateSet>PyList_GET_ITEM(parts, i)).states


cdef inline void fetch_ahead(list parts, Py_ssize_t i) noexcept:
    """With many groups, the time goes on cache misses. This lets them overlap."""
    cdef Py_ssize_t j
    prefetch(PyList_GET_ITEM(parts, i + 5 * LEAD))
    prefetch(<PyObject*>(<StateSet>PyList_GET_ITEM(parts, i + 4 * LEAD)).tally)
    prefetch(states_at(parts, i + 4 * LEAD))
    for j in range(PyTuple_GET_SIZE(<tuple>states_at(parts, i))):
        prefetch(PyTuple_GET_ITEM(<tuple>states_at(parts, i + 3 * LEAD), j))
        (<State>PyTuple_GET_ITEM(<tuple>states_at(parts, i + 2 * LEAD), j)).fetch(1)
        (<State>PyTuple_GET_ITEM(<tuple>states_at(parts, i + LEAD), j)).fetch(2)

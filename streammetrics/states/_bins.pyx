"""Negative and positive weight by score, on the finest grid that needs at most `limit` cells.

That grid depends only on the set of scores, which is what makes order and sharding irrelevant.
Cells may pass the limit by an eighth, which spares most regridding, until they are next looked at.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from streammetrics.inputs._weight cimport is_less, is_zero, plus, signed_by, to_units
from streammetrics.states._table cimport find, insert, release, remove, reserve, slot_of

import numpy as np


cdef extern from "streammetrics/states/grid.h":
    int64_t edge_of(double score, int shift)
    void coarsen_edges(int64_t* edges, Py_ssize_t size, int stride, int shift)
    double number_of(int64_t bits)


cdef enum:
    COARSEST = 63

CELL = np.dtype([("edge", np.float64), ("weights", np.uint64, (2, 2))])


cdef inline ScoreCell* cell_at(const Table* table, Py_ssize_t position) noexcept:
    return <ScoreCell*>table.cells + position


cdef inline ScoreCell* locate(const Table* table, double score, ScoreCell* key) noexcept:
    """The score's cell, or NULL. `key` gets its edge."""
    key.edge = edge_of(score, table.shift)
    return find(table, key)


cdef inline void add_weights(ScoreCell* cell, const ScoreCell* more, int sign) noexcept:
    cell.weights[0] = plus(cell.weights[0], signed_by(more.weights[0], sign))
    cell.weights[1] = plus(cell.weights[1], signed_by(more.weights[1], sign))


cdef void regrid(Table* table, int shift) noexcept:
    """Move to a coarser grid, in place."""
    cdef Py_ssize_t i, size = table.size
    cdef ScoreCell* cell
    cdef uint32_t* slot
    table.shift, table.size = shift, 0
    if size:
        memset(table.slots, 0, sizeof(uint32_t) << table.slot_bits)
        coarsen_edges(&cell_at(table, 0).edge, size, sizeof(ScoreCell) // sizeof(int64_t), shift)
    for i in range(size):
        cell = cell_at(table, i)
        slot = &table.slots[slot_of(table, cell)]
        if slot[0]:
            add_weights(cell_at(table, slot[0] - 1), cell, 1)
            continue
        if table.size != i:
            cell_at(table, table.size)[0] = cell[0]
        table.size += 1
        slot[0] = table.size


cdef bint would_fit(const Table* table, Table* scratch, int shift, Py_ssize_t limit) except -1:
    cdef Py_ssize_t i
    cdef ScoreCell key
    scratch.size = 0
    reserve(scratch, &key, table.size)
    scratch.shift = shift
    memset(scratch.slots, 0, sizeof(uint32_t) << scratch.slot_bits)
    for i in range(table.size):
        if scratch.size + (table.size - i) <= limit:
            break
        if locate(scratch, number_of(cell_at(table, i).edge), &key) == NULL:
            insert(scratch, &key)
    return scratch.size <= limit


@cython.final
cdef class Bins:
    def __cinit__(self, Py_ssize_t limit, int shift=0):
        self.limit, self.table.shift = limit, max(0, min(shift, COARSEST))

    def __dealloc__(self):
        release(&self.table)

    @property
    def shift(self):
        self.settle()
        return self.table.shift

    @property
    def size(self):
        self.settle()
        return self.table.size

    @property
    def units(self):
        return to_units(self.total)

    cdef bint holds(self, double score, bint positive, Weight weight) except -1:
        cdef ScoreCell key
        self.settle()
        cdef ScoreCell* cell = locate(&self.table, score, &key)
        return cell != NULL and not is_less(cell.weights[positive != 0], weight)

    cdef int add(self, double score, bint positive, Weight weight, int sign) except -1:
        cdef ScoreCell key
        cdef ScoreCell* cell = locate(&self.table, score, &key)
        if cell == NULL or sign < 0:
            key.weights[positive != 0], key.weights[positive == 0] = weight, Weight(0, 0)
            return self.add_cell(&key, sign)
        cell.weights[positive != 0] = plus(cell.weights[positive != 0], weight)
        self.total = plus(self.total, weight)
        return 0

    cdef int add_cell(self, const ScoreCell* more, int sign) except -1:
        cdef ScoreCell key
        if sign < 0:
            self.settle()
        cdef ScoreCell* cell = locate(&self.table, number_of(more.edge), &key)
        self.total = plus(self.total, signed_by(plus(more.weights[0], more.weights[1]), sign))
        if cell == NULL:
            key.weights[0], key.weights[1] = more.weights[0], more.weights[1]
            insert(&self.table, &key)
            return self.settle() if self.table.size > self.limit + self.limit // 8 else 0
        add_weights(cell, more, sign)
        if sign < 0 and is_zero(cell.weights[0]) and is_zero(cell.weights[1]):
            remove(&self.table, cell)
            if self.table.size == 0:
                self.table.shift = 0
        return 0

    cdef int settle(self) except -1:
        """Move to the finest grid on which the cells are within the limit."""
        cdef Table scratch = Table(NULL, NULL, 0, 0, 0, 0)
        cdef int shift, fits = COARSEST
        if self.table.size <= self.limit:
            return 0
        regrid(&self.table, min(self.table.shift + 1, COARSEST))  # the likeliest
        if self.table.size <= self.limit:
            return 0
        cdef int too_fine = self.table.shift
        try:
            while too_fine + 1 < fits:
                shift = (too_fine + fits) // 2
                if would_fit(&self.table, &scratch, shift, self.limit):
                    fits = shift
                else:
                    too_fine = shift
        finally:
            release(&scratch)
        regrid(&self.table, fits)
        return 0

    def covers(self, Bins other not None):
        cdef Bins part = Bins(other.limit, self.shift)
        cdef ScoreCell* cell
        cdef Py_ssize_t i
        cdef int side
        part.combine(other, 1)
        for i in range(part.table.size):
            cell = find(&self.table, cell_at(&part.table, i))
            if cell == NULL:
                return False
            for side in range(2):
                if is_less(cell.weights[side], cell_at(&part.table, i).weights[side]):
                    return False
        return part.shift <= self.table.shift

    def combine(self, Bins other not None, int sign):
        cdef Py_ssize_t i = 0
        if self.limit > other.limit:
            other.settle()  # Or its cells past the limit would survive, as they do in no other order.
        if other.table.shift > self.table.shift:
            regrid(&self.table, other.table.shift)
        reserve(&self.table, <ScoreCell*>NULL, min(other.table.size, self.limit))
        while i < other.table.size:
            self.add_cell(cell_at(&other.table, i), sign)
            i += 1

    def cells(self):
        """A structured array of CELL, in no fixed order."""
        self.settle()
        cdef Py_ssize_t length = self.table.size * sizeof(ScoreCell)
        return np.frombuffer(PyBytes_FromStringAndSize(<char*>self.table.cells, length), CELL)

    def put(self, cells):
        cdef bytes packed = np.asarray(cells, CELL).tobytes()
        cdef const ScoreCell* source = <const ScoreCell*><const char*>packed
        cdef Py_ssize_t i, size = len(packed) // sizeof(ScoreCell)
        reserve(&self.table, <ScoreCell*>NULL, min(size, self.limit))
        for i in range(size):
            self.add_cell(&source[i], 1)

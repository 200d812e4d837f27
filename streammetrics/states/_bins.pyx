"""Negative and positive weight by score, on the finest grid that needs at most `limit` cells.

That grid depends only on the set of scores, which is what makes order and sharding irrelevant.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize

from streammetrics.inputs._weight cimport is_less, is_zero, plus, signed_by, to_units
from streammetrics.states._table cimport find, home, insert, release, remove, reserve

import numpy as np


cdef extern from "streammetrics/states/grid.h":
    int64_t edge_of(double score, int shift)
    void edges_of(const double* scores, Py_ssize_t size, int shift, int64_t* edges)
    double number_of(int64_t bits)


cdef enum:
    COARSEST = 63
    BLOCK = 256

CELL = np.dtype([("edge", np.float64), ("weights", np.uint64, (2, 2))])


cdef inline ScoreCell empty_cell(int64_t edge) noexcept:
    cdef ScoreCell cell
    cell.edge = edge
    cell.weights[0] = cell.weights[1] = Weight(0, 0)
    return cell


cdef inline ScoreCell* cell_at(const Table* table, Py_ssize_t position) noexcept:
    return <ScoreCell*>table.cells + position


cdef inline ScoreCell* add_to(Table* table, ScoreCell cell, int sign) except NULL:
    cell.edge = edge_of(number_of(cell.edge), table.shift)
    cdef ScoreCell* stored = find(table, &cell)
    if stored == NULL:
        return insert(table, &cell)
    stored.weights[0] = plus(stored.weights[0], signed_by(cell.weights[0], sign))
    stored.weights[1] = plus(stored.weights[1], signed_by(cell.weights[1], sign))
    return stored


cdef Table regridded(const Table* table, int shift) except *:
    cdef Table coarser = Table(NULL, NULL, 0, 0, 0, shift)
    cdef Py_ssize_t i
    reserve(&coarser, <ScoreCell*>NULL, table.size)
    for i in range(table.size):
        add_to(&coarser, cell_at(table, i)[0], 1)
    return coarser


cdef Py_ssize_t size_at(const Table* table, int shift) except -1:
    cdef Table coarser = regridded(table, shift)
    cdef Py_ssize_t size = coarser.size
    release(&coarser)
    return size


cdef inline ScoreCell cell_for(double score, bint positive, Weight weight) noexcept:
    cdef ScoreCell cell = empty_cell(edge_of(score, 0))
    cell.weights[positive != 0] = weight
    return cell


cdef inline bint includes(const Table* table, ScoreCell part) noexcept:
    part.edge = edge_of(number_of(part.edge), table.shift)
    cdef ScoreCell* cell = find(table, &part)
    return cell != NULL and not (
        is_less(cell.weights[0], part.weights[0]) or is_less(cell.weights[1], part.weights[1])
    )


@cython.final
cdef class Bins:
    def __cinit__(self, Py_ssize_t limit, int shift=0):
        self.limit, self.table.shift = limit, max(0, min(shift, COARSEST))

    def __dealloc__(self):
        release(&self.table)

    @property
    def shift(self):
        return self.table.shift

    @property
    def size(self):
        return self.table.size

    @property
    def units(self):
        return to_units(self.total)

    cdef bint holds(self, double score, bint positive, Weight weight) noexcept:
        return includes(&self.table, cell_for(score, positive, weight))

    cdef int add(self, double score, bint positive, Weight weight, int sign) except -1:
        cdef ScoreCell key
        key.edge = edge_of(score, self.table.shift)
        cdef ScoreCell* cell = find(&self.table, &key)
        if cell == NULL or sign < 0:
            return self.add_cell(cell_for(score, positive, weight), sign)
        cell.weights[positive != 0] = plus(cell.weights[positive != 0], weight)
        self.total = plus(self.total, weight)
        return 0

    cdef int add_cell(self, ScoreCell cell, int sign) except -1:
        cdef ScoreCell* stored = add_to(&self.table, cell, sign)
        self.total = plus(self.total, signed_by(plus(cell.weights[0], cell.weights[1]), sign))
        if self.table.size > self.limit:
            self.coarsen()
        elif sign < 0 and is_zero(stored.weights[0]) and is_zero(stored.weights[1]):
            remove(&self.table, stored)
            if self.table.size == 0:
                self.table.shift = 0
        return 0

    cdef int count(
        self, const double* scores, const int64_t* truths, int64_t positive, Py_ssize_t size
    ) except -1:
        """Add rows of weight 1."""
        cdef int[BLOCK] missed
        cdef Py_ssize_t i, row, done = 0, length, misses
        while done < size:
            length = min(size - done, <int>BLOCK)
            misses = self.count_at_home(scores + done, truths + done, positive, length, missed)
            for i in range(misses):
                row = done + missed[i]
                self.add(scores[row], truths[row] == positive, Weight(1, 0), 1)
            done += length
        return 0

    cdef int count_at_home(
        self, const double* scores, const int64_t* truths, int64_t positive, int size, int* missed
    ) except -1:
        """Count the rows whose cell is in its first slot, without branching, and list the rest."""
        cdef int64_t[BLOCK] edges
        cdef ScoreCell* cells[BLOCK]
        cdef ScoreCell key, nowhere = empty_cell(-1)  # No edge has the bits of a NaN.
        cdef Py_ssize_t position
        cdef int i, hit, misses = 0
        reserve(&self.table, &key, 1)
        cdef Table table = self.table
        edges_of(scores, size, self.table.shift, edges)
        for i in range(size):
            key.edge = edges[i]
            position = table.slots[home(&table, &key)]
            cells[i] = cell_at(&table, position - 1) if position else &nowhere
        for i in range(size):
            hit = cells[i].edge == edges[i]
            cells[i].weights[truths[i] == positive].whole += hit
            missed[misses] = i
            misses += 1 - hit
        self.total.whole += size - misses
        return misses

    cdef int coarsen(self) except -1:
        cdef int fits = COARSEST, too_fine = self.table.shift, shift = self.table.shift + 1
        while too_fine + 1 < fits:  # The next shift is the likeliest; after it, bisect.
            if size_at(&self.table, shift) <= self.limit:
                fits = shift
            else:
                too_fine = shift
            shift = (too_fine + fits) // 2
        return self.regrid(fits)

    cdef int regrid(self, int shift) except -1:
        cdef Table coarser = regridded(&self.table, shift)
        release(&self.table)
        self.table = coarser
        return 0

    def covers(self, Bins other not None):
        cdef Table part = regridded(&other.table, self.table.shift)
        cdef Py_ssize_t i
        cdef bint covered = other.table.shift <= self.table.shift
        for i in range(part.size):
            covered &= includes(&self.table, cell_at(&part, i)[0])
        release(&part)
        return covered

    def combine(self, Bins other not None, int sign):
        cdef Py_ssize_t i = 0
        if other.table.shift > self.table.shift:
            self.regrid(other.table.shift)
        while i < other.table.size:
            self.add_cell(cell_at(&other.table, i)[0], sign)
            i += 1

    def cells(self):
        """A structured array of CELL, in no fixed order."""
        cdef Py_ssize_t length = self.table.size * sizeof(ScoreCell)
        return np.frombuffer(PyBytes_FromStringAndSize(<char*>self.table.cells, length), CELL)

    def put(self, cells):
        cdef bytes packed = np.asarray(cells, CELL).tobytes()
        cdef const ScoreCell* source = <const ScoreCell*><const char*>packed
        cdef Py_ssize_t i, size = len(packed) // sizeof(ScoreCell)
        reserve(&self.table, <ScoreCell*>NULL, min(size, self.limit))
        for i in range(size):
            self.add_cell(source[i], 1)

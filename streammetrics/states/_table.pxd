# A hash table of fixed-size cells. Cells lie side by side, and slots hold their positions.

from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from libc.stdint cimport int64_t, uint32_t, uint64_t

from streammetrics.batch._row cimport Label, same_label
from streammetrics.batch._weight cimport Weight


cdef extern from "streammetrics/states/scores/grid.h":
    uint64_t place_of(int64_t edge)


cdef struct CountCell:
    int64_t edge  # the bits of a float
    uint32_t counts[2]  # of negative and of positive rows


cdef struct WeightCell:
    int64_t edge
    Weight weights[2]


cdef struct PairCell:
    Label truth, prediction
    Weight weight


cdef struct MarginCell:
    Label label
    Weight hits, truths, predictions


ctypedef fused Cell:
    CountCell
    WeightCell
    PairCell
    MarginCell


cdef struct Table:
    # All zeros is an empty table.
    void* cells
    uint32_t* slots  # a position plus one, or 0 if free
    Py_ssize_t size, capacity
    int slot_bits
    int skipped_bits  # the last bits of an edge, which hashing leaves out


cdef inline uint64_t folded(uint64_t bits) noexcept:
    return bits ^ bits >> 32


cdef inline size_t home(const Table* table, const Cell* key) noexcept:
    # Multiples of the golden ratio, and of its 2-D analogue, spread neighbours evenly.
    cdef uint64_t code
    if Cell is CountCell or Cell is WeightCell:
        code = folded(place_of(key.edge) >> table.skipped_bits) * 0x9E3779B97F4A7C15ULL
    elif Cell is PairCell:
        code = folded(key.truth.code) * 0xC13FA9A902A6328FULL
        code += folded(key.prediction.code) * 0x91E10DA5C79E7B1DULL
    else:
        code = folded(key.label.code) * 0x9E3779B97F4A7C15ULL
    return code >> (64 - table.slot_bits)


cdef inline bint same_key(const Cell* left, const Cell* right) noexcept:
    if Cell is CountCell or Cell is WeightCell:
        return left.edge == right.edge
    elif Cell is PairCell:
        return same_label(left.truth, right.truth) and same_label(left.prediction, right.prediction)
    else:
        return same_label(left.label, right.label)


cdef inline size_t following(const Table* table, size_t slot) noexcept:
    return (slot + 1) & ((<size_t>1 << table.slot_bits) - 1)


cdef inline size_t slot_of(const Table* table, const Cell* key) noexcept:
    """The slot that holds the key, or the free one where it would go."""
    cdef const Cell* cells = <const Cell*>table.cells
    cdef size_t slot = home(table, key)
    while table.slots[slot] and not same_key(&cells[table.slots[slot] - 1], key):
        slot = following(table, slot)
    return slot


cdef inline size_t free_slot(const Table* table, const Cell* key) noexcept:
    """The same for a key that is known to be new, without reading any cell."""
    cdef size_t slot = home(table, key)
    while table.slots[slot]:
        slot = following(table, slot)
    return slot


cdef inline Cell* find(const Table* table, Cell* key) noexcept:
    if table.size == 0:
        return NULL
    cdef uint32_t position = table.slots[slot_of(table, key)]
    return <Cell*>table.cells + position - 1 if position else NULL


cdef inline int reserve(Table* table, Cell* kind, Py_ssize_t size) except -1:
    """Make room for `size` cells of the type of `kind`."""
    cdef Py_ssize_t position, capacity = 4
    cdef int slot_bits = 4  # Four slots a cell keep collisions, and so mispredictions, rare.
    if Cell is CountCell:
        slot_bits = 3  # Four would take as much memory as the cell.
    if size <= table.capacity:
        return 0
    while capacity + capacity // 8 + 1 < size:
        capacity, slot_bits = 2 * capacity, slot_bits + 1
    capacity += capacity // 8 + 1  # by which a histogram passes its limit before it coarsens
    cdef Cell* cells = <Cell*>PyMem_Realloc(table.cells, capacity * sizeof(Cell))
    if cells == NULL:
        raise MemoryError
    table.cells = cells
    cdef uint32_t* slots = <uint32_t*>PyMem_Calloc(<size_t>1 << slot_bits, sizeof(uint32_t))
    if slots == NULL:
        raise MemoryError
    PyMem_Free(table.slots)
    table.slots, table.slot_bits, table.capacity = slots, slot_bits, capacity
    for position in range(table.size):
        slots[free_slot(table, &cells[position])] = position + 1
    return 0


cdef inline Cell* insert(Table* table, Cell* cell) except NULL:
    """Copy in a cell whose key is new."""
    reserve(table, cell, table.size + 1)
    cdef Cell* stored = <Cell*>table.cells + table.size
    stored[0] = cell[0]
    table.size += 1
    table.slots[free_slot(table, cell)] = table.size
    return stored


cdef inline void remove(Table* table, Cell* cell) noexcept:
    """Drop a stored cell. The last cell takes its place."""
    cdef Cell* cells = <Cell*>table.cells
    cdef size_t mask = (<size_t>1 << table.slot_bits) - 1
    cdef size_t hole = slot_of(table, cell), slot = following(table, hole)
    while table.slots[slot]:
        # A later key moves back unless that would put it before its home.
        if (slot - home(table, &cells[table.slots[slot] - 1])) & mask >= (slot - hole) & mask:
            table.slots[hole], hole = table.slots[slot], slot
        slot = following(table, slot)
    table.slots[hole] = 0
    table.size -= 1
    if cell != &cells[table.size]:
        table.slots[slot_of(table, &cells[table.size])] = cell - cells + 1
        cell[0] = cells[table.size]


cdef inline void release(Table* table) noexcept:
    PyMem_Free(table.cells)
    PyMem_Free(table.slots)
    table[0] = Table(NULL, NULL, 0, 0, 0, 0)

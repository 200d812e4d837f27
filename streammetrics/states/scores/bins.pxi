"""Negative and positive weight by score, on the finest grid that needs at most `limit` cells.

That grid depends only on the set of scores, which is what makes order and sharding irrelevant.
Cells may pass the limit while there is room, which spares most regridding. Reads settle them first.
Cells hold 32-bit counts until a weight needs more.
"""

cimport cython
from libc.float cimport DBL_MAX
from libc.math cimport INFINITY, isfinite, nextafter
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from streammetrics.batch._weight cimport (
    Weight,
    from_units,
    is_less,
    is_zero,
    plus,
    signed_by,
    to_double,
    to_units,
)
from streammetrics.states._state cimport prefetch
from streammetrics.states._table cimport (
    CountCell,
    Table,
    WeightCell,
    find,
    home,
    insert,
    release,
    remove,
    reserve,
    slot_of,
)

import numpy as np


cdef enum:
    CELL_BLOCK = 128  # the most cells that `add_counts` and `add_weights` take


cdef struct Cut:
    # The scores that count as one cut. The ends differ only for logits.
    double low, high


cdef struct Grid:
    int shift  # how many last bits of a score are dropped
    const Cut* cuts  # ascending
    Py_ssize_t cut_count


cdef extern from "streammetrics/states/scores/grid.h":
    int64_t edge_of(double score, int shift)
    void coarsen_edges(int64_t* edges, Py_ssize_t size, int stride, int shift)
    int64_t bits_of(double number)
    double number_of(int64_t bits)


ctypedef fused ScoreCell:
    CountCell
    WeightCell

cdef enum:
    COARSEST = 63

CELL = np.dtype([("edge", np.float64), ("weights", np.uint64, (2, 2))])


cdef int64_t edge_among_cuts(const Grid* grid, double score) noexcept:
    cdef int64_t edge = edge_of(score, grid.shift)
    cdef Py_ssize_t middle, below = 0, above = grid.cut_count
    while below < above:
        middle = (below + above) // 2
        if grid.cuts[middle].low <= score:
            below = middle + 1
        else:
            above = middle
    if below == 0 or grid.shift == 0:
        return edge
    cdef Cut cut = grid.cuts[below - 1]
    if score <= cut.high:
        return bits_of(cut.low)
    return bits_of(nextafter(cut.high, INFINITY)) if number_of(edge) <= cut.high else edge


cdef inline int64_t edge_on(const Grid* grid, double score) noexcept:
    return edge_among_cuts(grid, score) if grid.cut_count else edge_of(score, grid.shift)


cdef inline double number_ranked(int64_t rank) noexcept:
    return number_of(rank) if rank >= 0 else -number_of(-rank)


cdef inline double likely_next_edge(double edge, int shift) noexcept:
    cdef int64_t mask = <int64_t>((<uint64_t>1 << shift) - 1)
    if 0.5 <= edge < 1:
        return 1 - number_of((bits_of(1 - edge) - 1) & ~mask)
    if edge < 0:
        return -number_of((bits_of(-edge) - 1) & ~mask)
    return number_of(<int64_t>(<uint64_t>(bits_of(edge) | mask) + 1))


cdef double highest_on(const Grid* grid, double edge) noexcept:
    """Unless the likely answer is right, it bisects over all floats, ranked by their bits."""
    cdef double beyond = likely_next_edge(edge, grid.shift), last = nextafter(beyond, -INFINITY)
    cdef bint is_inside = isfinite(beyond) and number_of(edge_on(grid, last)) == edge
    if is_inside and number_of(edge_on(grid, beyond)) > edge:
        return last
    cdef int64_t low = bits_of(edge) if edge >= 0 else -bits_of(-edge)
    cdef int64_t middle, high = bits_of(DBL_MAX)
    while low < high:
        middle = high - <int64_t>((<uint64_t>high - <uint64_t>low) >> 1)
        if number_of(edge_on(grid, number_ranked(middle))) > edge:
            high = middle - 1
        else:
            low = middle
    return number_ranked(low)


cdef inline int bits_to_skip(const Grid* grid) noexcept:
    """For hashing. Cuts make cells that differ only in the bits that the grid drops."""
    return 0 if grid.cut_count else grid.shift


cdef inline Weight weight_in(const ScoreCell* cell, int side) noexcept:
    if ScoreCell is CountCell:
        return Weight(cell.counts[side], 0)
    else:
        return cell.weights[side]


cdef inline void add_to(ScoreCell* cell, int side, Weight weight) noexcept:
    if ScoreCell is CountCell:
        cell.counts[side] += <uint32_t>weight.whole  # A negated weight wraps around.
    else:
        cell.weights[side] = plus(cell.weights[side], weight)


cdef inline WeightCell cell_at(Bins bins, Py_ssize_t position) noexcept:
    if bins.is_weighted:
        return (<WeightCell*>bins.table.cells)[position]
    cdef const CountCell* counted = <CountCell*>bins.table.cells + position
    cdef WeightCell cell
    cell.edge = counted.edge
    cell.weights[0], cell.weights[1] = weight_in(counted, 0), weight_in(counted, 1)
    return cell


cdef inline ScoreCell* cell_for(Bins bins, double score, ScoreCell* key) except NULL:
    """The score's cell, which is made if it is new. `key` is scratch space."""
    key.edge = edge_on(&bins.grid, score)
    cdef ScoreCell* cell = find(&bins.table, key)
    if cell != NULL:
        return cell
    memset(&key.edge + 1, 0, sizeof(ScoreCell) - sizeof(int64_t))
    return insert(&bins.table, key)


cdef inline int add_both(
    Bins bins, double score, Weight negatives, Weight positives, ScoreCell* key
) except -1:
    cdef ScoreCell* cell = cell_for(bins, score, key)
    add_to(cell, 0, negatives)
    add_to(cell, 1, positives)
    if is_zero(weight_in(cell, 0)) & is_zero(weight_in(cell, 1)):
        remove(&bins.table, cell)
    return 0


cdef inline bint fits_counts(Bins bins, Weight weight) noexcept:
    return not (weight.fraction | (bins.total.whole + weight.whole) >> 32)


cdef int make_weighted(Bins bins) except -1:
    cdef Table table = Table(NULL, NULL, 0, 0, 0, bins.table.skipped_bits)
    cdef WeightCell cell
    cdef Py_ssize_t i
    try:
        reserve(&table, &cell, bins.table.size)
        for i in range(bins.table.size):
            cell = cell_at(bins, i)
            insert(&table, &cell)
        bins.table, table, bins.is_weighted = table, bins.table, True
    finally:
        release(&table)
    return 0


cdef inline void move_edges(const Grid* grid, ScoreCell* cells, Py_ssize_t size) noexcept:
    """Replace scores, or the edges of a finer grid, by their edges on this one."""
    cdef Py_ssize_t i
    if grid.shift == 0:
        for i in range(size):
            cells[i].edge = bits_of(number_of(cells[i].edge) + 0.0)  # which turns -0.0 into 0.0
    elif not grid.cut_count:
        coarsen_edges(&cells[0].edge, size, sizeof(ScoreCell) // sizeof(int64_t), grid.shift)
    else:
        for i in range(size):
            cells[i].edge = edge_among_cuts(grid, number_of(cells[i].edge))


cdef Py_ssize_t add_cells(Table* table, const ScoreCell* cells, Py_ssize_t size) noexcept:
    """Add cells that lie on the table's grid until it is full, and return how many."""
    cdef Table local = table[0]  # which the compiler can keep in registers
    cdef ScoreCell* stored = <ScoreCell*>local.cells
    cdef uint32_t* slot
    cdef Py_ssize_t i
    for i in range(size):
        slot = &local.slots[slot_of(&local, &cells[i])]
        if slot[0]:
            add_to(&stored[slot[0] - 1], 0, weight_in(&cells[i], 0))
            add_to(&stored[slot[0] - 1], 1, weight_in(&cells[i], 1))
        elif local.size == local.capacity:
            size = i
            break
        else:
            stored[local.size] = cells[i]
            local.size += 1
            slot[0] = local.size
    table.size = local.size
    return size


cdef int add_all(Bins bins, ScoreCell* cells, Py_ssize_t size) except -1:
    """Add cells of the kind that the table holds. Their edges are overwritten."""
    cdef Py_ssize_t i, added
    while size:
        if bins.table.size == bins.table.capacity:
            bins.settle()
            reserve(&bins.table, cells, bins.table.size + 1)
        move_edges(&bins.grid, cells, size)
        for i in range(size if size < CELL_BLOCK else 0):  # Few rows often mean many histograms.
            prefetch(bins.table.slots + home(&bins.table, &cells[i]))
        added = add_cells(&bins.table, cells, size)
        cells, size = cells + added, size - added
    return 0


cdef void merge_equal_cells(Table* table, const Grid* grid, ScoreCell* cells) noexcept:
    cdef Py_ssize_t size = table.size
    move_edges(grid, cells, size)
    memset(table.slots, 0, sizeof(uint32_t) << table.slot_bits)
    table.size = 0
    add_cells(table, cells, size)


cdef void regrid(Bins bins, int shift) noexcept:
    """Move to another grid, in place. It must be coarser, unless there are no cells."""
    bins.grid.shift = shift
    bins.table.skipped_bits = bits_to_skip(&bins.grid)
    if bins.table.size and bins.is_weighted:
        merge_equal_cells(&bins.table, &bins.grid, <WeightCell*>bins.table.cells)
    elif bins.table.size:
        merge_equal_cells(&bins.table, &bins.grid, <CountCell*>bins.table.cells)


cdef bint would_fit(Bins bins, Table* scratch, int shift) except -1:
    cdef Grid grid = Grid(shift, bins.grid.cuts, bins.grid.cut_count)
    cdef Py_ssize_t i, length, done = 0, size = bins.table.size
    cdef CountCell[CELL_BLOCK] block
    scratch.size = 0
    reserve(scratch, block, size)
    scratch.skipped_bits = bits_to_skip(&grid)
    memset(scratch.slots, 0, sizeof(uint32_t) << scratch.slot_bits)
    memset(block, 0, sizeof(block))
    while scratch.size <= bins.limit < scratch.size + (size - done):
        length = min(size - done, <int>CELL_BLOCK)
        for i in range(length):
            block[i].edge = cell_at(bins, done + i).edge
        move_edges(&grid, block, length)
        add_cells(scratch, block, length)
        done += length
    return scratch.size <= bins.limit


@cython.final
@cython.no_gc
cdef class Bins:
    """`cuts` are packed pairs of float64. Each may add two cells to `max_bins`."""

    cdef Table table  # of CountCell, or of WeightCell once `is_weighted`
    cdef Grid grid
    cdef readonly bytes cuts
    cdef Py_ssize_t limit
    cdef Weight total
    cdef bint is_weighted
    cdef uint32_t subtractions

    def __cinit__(self, Py_ssize_t max_bins, bytes cuts not None=b"", int shift=0):
        self.cuts = cuts
        self.grid = Grid(0, <const Cut*><const char*>cuts, len(cuts) // sizeof(Cut))
        self.limit = max_bins + 2 * self.grid.cut_count
        regrid(self, max(0, min(shift, COARSEST)))

    def __dealloc__(self):
        release(&self.table)

    @property
    def shift(self):
        self.settle()
        return self.grid.shift

    @property
    def most_cells(self):
        return self.limit

    @property
    def units(self):
        return to_units(self.total)

    @property
    def version(self):
        """It stays the same only while the cells do, since every addition raises the total."""
        return self.total.whole, self.total.fraction, self.subtractions

    def edge(self, double score):
        """The lowest score of the cell that this one would lie in."""
        self.settle()
        return number_of(edge_on(&self.grid, score))

    def highest_in(self, const double[::1] edges not None):
        """The highest score that the cell with each of these edges may hold."""
        cdef double[::1] highest = np.empty(len(edges))
        cdef Py_ssize_t i
        self.settle()
        for i in range(len(edges)):
            is_exact = self.grid.shift == 0 or not isfinite(edges[i])
            highest[i] = edges[i] if is_exact else highest_on(&self.grid, edges[i])
        return np.asarray(highest)

    cdef bint has(self, double score, bint positive, Weight weight) except -1:
        cdef CountCell counted
        cdef WeightCell weighted
        cdef void* cell
        self.settle()
        counted.edge = weighted.edge = edge_on(&self.grid, score)
        if self.is_weighted:
            cell = find(&self.table, &weighted)
            return cell != NULL and not is_less(weight_in(<WeightCell*>cell, positive != 0), weight)
        cell = find(&self.table, &counted)
        return cell != NULL and not is_less(weight_in(<CountCell*>cell, positive != 0), weight)

    cdef int add(self, double score, bint positive, Weight weight, int sign) except -1:
        cdef CountCell counted
        cdef WeightCell weighted
        cdef Weight none = Weight(0, 0)
        if sign > 0 and self.is_weighted:
            add_to(cell_for(self, score, &weighted), positive != 0, weight)
        elif sign > 0 and fits_counts(self, weight):
            add_to(cell_for(self, score, &counted), positive != 0, weight)
        elif positive:
            return self.add_cell(score, none, weight, sign)
        else:
            return self.add_cell(score, weight, none, sign)
        self.total = plus(self.total, weight)
        return self.settle() if self.table.size > self.limit + self.limit // 8 else 0

    cdef int add_cell(self, double score, Weight negatives, Weight positives, int sign) except -1:
        cdef CountCell counted
        cdef WeightCell weighted
        cdef Weight both = plus(negatives, positives)
        if sign < 0:
            self.settle()
            self.subtractions += 1
        if not self.is_weighted and (negatives.fraction or not fits_counts(self, both)):
            make_weighted(self)
        negatives, positives = signed_by(negatives, sign), signed_by(positives, sign)
        if self.is_weighted:
            add_both(self, score, negatives, positives, &weighted)
        else:
            add_both(self, score, negatives, positives, &counted)
        self.total = plus(self.total, signed_by(both, sign))
        if self.table.size == 0:
            regrid(self, 0)
        return self.settle() if self.table.size > self.limit + self.limit // 8 else 0

    cdef int add_counts(self, CountCell* cells, Py_ssize_t size) except -1:
        """Add a block of cells, none of them empty, whose edges may be any scores."""
        cdef Py_ssize_t i
        cdef uint64_t total = 0
        for i in range(size):
            total += <uint64_t>cells[i].counts[0] + cells[i].counts[1]
        if self.is_weighted or not fits_counts(self, Weight(total, 0)):
            for i in range(size):
                self.add_cell(
                    number_of(cells[i].edge), weight_in(&cells[i], 0), weight_in(&cells[i], 1), 1
                )
            return 0
        self.total.whole += total
        return add_all(self, cells, size)

    cdef int add_weights(self, WeightCell* cells, Py_ssize_t size) except -1:
        """The same for cells of weights."""
        cdef Py_ssize_t i
        for i in range(size):
            if not self.is_weighted:  # It becomes so with the first weight that needs it.
                self.add_cell(number_of(cells[i].edge), cells[i].weights[0], cells[i].weights[1], 1)
                continue
            for cell in cells[i:size]:
                self.total = plus(self.total, plus(cell.weights[0], cell.weights[1]))
            return add_all(self, cells + i, size - i)
        return 0

    cdef int expect(self, Py_ssize_t cells) except -1:
        """Make room for this many cells in one step."""
        if self.is_weighted:
            return reserve(&self.table, <WeightCell*>NULL, min(cells, self.limit))
        return reserve(&self.table, <CountCell*>NULL, min(cells, self.limit))

    cdef int settle(self) except -1:
        """Move to the finest grid on which the cells are within the limit."""
        cdef Table scratch = Table(NULL, NULL, 0, 0, 0, 0)
        cdef int shift, fits = COARSEST
        if self.table.size <= self.limit:
            return 0
        regrid(self, min(self.grid.shift + 1, COARSEST))  # the likeliest
        if self.table.size <= self.limit:
            return 0
        cdef int too_fine = self.grid.shift
        try:
            while too_fine + 1 < fits:
                shift = (too_fine + fits) // 2
                if would_fit(self, &scratch, shift):
                    fits = shift
                else:
                    too_fine = shift
        finally:
            release(&scratch)
        regrid(self, fits)
        return 0

    def can_subtract(self, Bins other not None):
        cdef Bins part = Bins(other.limit, self.cuts, self.shift)
        cdef WeightCell cell
        cdef Py_ssize_t i
        cdef int side
        part.combine(other, 1)
        for i in range(part.table.size):
            cell = cell_at(part, i)
            for side in range(2):
                if not self.has(number_of(cell.edge), side, cell.weights[side]):
                    return False
        return part.shift <= self.grid.shift

    cpdef combine(self, Bins other, int sign):
        cdef WeightCell cell
        cdef CountCell[CELL_BLOCK] block
        cdef Py_ssize_t length, i = 0
        if self.limit > other.limit:
            other.settle()  # Its surplus cells depend on the order of its rows.
        if other.grid.shift > self.grid.shift:
            regrid(self, other.grid.shift)
        self.expect(other.table.size)
        while i < other.table.size and sign > 0 and not other.is_weighted:
            length = min(other.table.size - i, <int>CELL_BLOCK)
            memcpy(block, <CountCell*>other.table.cells + i, length * sizeof(CountCell))
            self.add_counts(block, length)
            i += length
        while i < other.table.size:
            cell = cell_at(other, i)
            self.add_cell(number_of(cell.edge), cell.weights[0], cell.weights[1], sign)
            i += 1

    def cells(self):
        """A structured array of CELL, in no fixed order."""
        self.settle()
        cdef Py_ssize_t i, size = self.table.size
        cdef bytearray packed = bytearray(size * sizeof(WeightCell))
        for i in range(min(size, self.table.size)):
            (<WeightCell*><char*>packed)[i] = cell_at(self, i)
        return np.frombuffer(packed, CELL)

    def write_without(
        self, Bins part not None, const int64_t[::1] places not None,
        double[:, ::1] weights not None,
    ):
        """For each cell that has rows of `part`, write its weights without those.

        `places` has the column of `weights` for each of `cells()`.
        """
        self.settle()
        if places.shape[0] != self.table.size or weights.shape[0] != 2:
            raise ValueError("The arrays do not fit this histogram.")
        if self.is_weighted:
            write_without(self, <WeightCell*>self.table.cells, part, places, weights)
        else:
            write_without(self, <CountCell*>self.table.cells, part, places, weights)

    def add_negatives(self, double score, units):
        self.add_cell(score, from_units(units), Weight(0, 0), 1)

    @cython.boundscheck(False)
    @cython.wraparound(False)
    def restore(
        self, int shift, const double[::1] edges not None,
        const uint64_t[::1] negatives not None, const uint64_t[::1] negative_fractions not None,
        const uint64_t[::1] positives not None, const uint64_t[::1] positive_fractions not None,
    ):
        """Fill an empty histogram with stored cells. Returns what is wrong with them, or None."""
        cdef WeightCell[CELL_BLOCK] block
        cdef Py_ssize_t i, length, done = 0, size = edges.shape[0]
        lengths = {len(negatives), len(negative_fractions), len(positives), len(positive_fractions)}
        if lengths != {size} or size > self.limit or self.table.size:
            raise ValueError("The cells do not fit this histogram.")
        regrid(self, max(0, min(shift, COARSEST)))
        self.expect(size)
        while done < size:
            length = min(size - done, <int>CELL_BLOCK)
            for i in range(length):
                block[i].edge = bits_of(edges[done + i])
                block[i].weights[0] = Weight(negatives[done + i], negative_fractions[done + i])
                block[i].weights[1] = Weight(positives[done + i], positive_fractions[done + i])
            if (problem := restore_block(self, block, length)) is not None:
                return problem
            done += length


cdef int write_without(
    Bins bins, ScoreCell* cells, Bins part, const int64_t[::1] places, double[:, ::1] weights
) except -1:
    """The part's grid may be finer. So its cells are taken out exactly, and then put back."""
    cdef int64_t[::1] found = np.empty(part.table.size, np.int64)
    cdef WeightCell own
    cdef ScoreCell key
    cdef ScoreCell* cell
    cdef Py_ssize_t i
    cdef int side
    for i in range(len(found)):
        key.edge = edge_on(&bins.grid, number_of(cell_at(part, i).edge))
        cell = find(&bins.table, &key)
        if cell == NULL or not 0 <= places[cell - cells] < weights.shape[1]:
            raise ValueError("The rows are not all in this histogram.")
        found[i] = cell - cells
    for i in range(len(found)):
        own, cell = cell_at(part, i), &cells[found[i]]
        for side in range(2):
            add_to(cell, side, signed_by(own.weights[side], -1))
            weights[side, places[found[i]]] = to_double(weight_in(cell, side))
    for i in range(len(found)):
        own = cell_at(part, i)
        for side in range(2):
            add_to(&cells[found[i]], side, own.weights[side])
    return 0


cdef object restore_block(Bins bins, WeightCell* cells, Py_ssize_t size):
    cdef CountCell[CELL_BLOCK] counted
    cdef Weight both, total = bins.total
    cdef uint64_t fractions = 0
    cdef Py_ssize_t i
    for i in range(size):
        both = plus(cells[i].weights[0], cells[i].weights[1])
        total = plus(total, both)
        if (cells[i].weights[0].whole | cells[i].weights[1].whole | both.whole | total.whole) >> 63:
            return "the total weight overflows"
        if is_zero(both):
            return "a bin is empty"
        fractions |= cells[i].weights[0].fraction | both.fraction
        counted[i].edge = cells[i].edge
        counted[i].counts[0] = cells[i].weights[0].whole
        counted[i].counts[1] = cells[i].weights[1].whole
    move_edges(&bins.grid, counted, size)
    for i in range(size):
        if number_of(counted[i].edge) != number_of(cells[i].edge):
            return "a bin is off the grid"
    if fractions or bins.is_weighted or total.whole >> 32:
        bins.add_weights(cells, size)
    else:
        bins.total = total
        add_cells(&bins.table, counted, size)  # `restore` has made room.

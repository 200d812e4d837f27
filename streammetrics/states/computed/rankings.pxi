"""Ranks the items of queries, and scores each ranking as the mean over all orders of its ties.

The formulas for ties are those of McSherry and Najork (2008).
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport INFINITY, M_LN2, exp2, expm1, isnan, log2
from libc.stdint cimport int64_t
from libc.string cimport memcpy

import numpy as np


cdef enum:
    DEEPEST_SELECTED = 64  # For more of the first items than this, all are sorted.


cdef struct Item:
    double key
    double relevance


cdef struct Tie:  # items of one score, at least one of them relevant
    Py_ssize_t start, size, relevant


cdef struct Query:
    Item* ranked
    Item* ideal  # relevant items, retrieved or not, the best first
    Tie* ties
    Py_ssize_t retrieved, relevant, tie_count


cdef void sort_descending(Item* items, Py_ssize_t size, Item* spare) noexcept:
    """A stable merge sort. It picks by arithmetic, since a branch on scores is unpredictable."""
    cdef Py_ssize_t half = size // 2, left = 0, right = half, from_right
    if size < 2:
        return
    sort_descending(items, half, spare)
    sort_descending(items + half, size - half, spare)
    if items[half - 1].key >= items[half].key:
        return
    memcpy(spare, items, size * sizeof(Item))
    while left < half and right < size:
        from_right = spare[right].key > spare[left].key
        items[left + right - half] = spare[left + (right - left) * from_right]
        right += from_right
        left += 1 - from_right
    memcpy(items + left + right - half, spare + left, (half - left) * sizeof(Item))


cdef Py_ssize_t sort_highest(Item* items, Py_ssize_t size, Py_ssize_t k, Item* spare) noexcept:
    """Put at least the `k` highest first, in order and with all their ties. Returns how many."""
    cdef double cut
    cdef Py_ssize_t i, kept = 0
    if k <= DEEPEST_SELECTED and size >= 2 * k:
        cut = cut_below_highest(items, size, k)
        for i in range(size):
            items[kept] = items[i]
            kept += items[i].key >= cut
        size = kept
    sort_descending(items, size, spare)
    return size


cdef double cut_below_highest(const Item* items, Py_ssize_t size, Py_ssize_t k) noexcept:
    """The `k`-th highest key. Each sinks through the highest so far, without a branch."""
    cdef double[DEEPEST_SELECTED] highest
    cdef double key, held
    cdef Py_ssize_t i, place
    for place in range(k):
        highest[place] = -INFINITY
    for i in range(size):
        key = items[i].key
        if key > highest[k - 1]:
            for place in range(k):
                held = highest[place]
                highest[place], key = max(held, key), min(held, key)
    return highest[k - 1]


cdef void find_ties(Query* query, bint break_ties, Item* spare) noexcept:
    cdef Item* items = query.ranked
    cdef Py_ssize_t start = 0, stop, relevant, i
    while start < query.retrieved:
        stop, relevant = start + 1, items[start].relevance > 0
        while not break_ties and stop < query.retrieved and items[stop].key == items[start].key:
            relevant += items[stop].relevance > 0
            stop += 1
        if relevant > 1:  # Gains are added in one order, whichever they came in.
            for i in range(start, stop):
                items[i].key = items[i].relevance
            sort_descending(items + start, stop - start, spare)
        query.ties[query.tie_count] = Tie(start, stop - start, relevant)
        query.tie_count += relevant > 0
        start = stop


cdef inline Py_ssize_t within(Tie tie, Py_ssize_t k) noexcept:
    """How many of the tie's places are among the first `k`."""
    return max(0, min(tie.size, k - tie.start))


cdef inline double gain(double relevance, double best, bint exponential) noexcept:
    """Scaled by the query's best relevance, so that no sum overflows."""
    if exponential:
        return exp2(relevance - best) * -expm1(-relevance * M_LN2)
    return relevance / best


cdef double normalized_gain(const Query* query, Py_ssize_t k, bint exponential) noexcept:
    cdef double best = query.ideal[0].key, found = 0, ideal = 0, gains
    cdef Py_ssize_t i
    cdef Tie tie
    for tie in query.ties[:query.tie_count]:
        if tie.start >= k:
            break
        gains = 0
        for i in range(tie.start, tie.start + tie.size):
            gains += gain(query.ranked[i].relevance, best, exponential)
        for i in range(tie.start, tie.start + within(tie, k)):
            found += gains / tie.size / log2(i + 2)
    for i in range(min(k, query.relevant)):
        ideal += gain(query.ideal[i].key, best, exponential) / log2(i + 2)
    return min(found / ideal, 1.0)


cdef double linear_ndcg(const Query* query, Py_ssize_t k) noexcept:
    return normalized_gain(query, k, False)


cdef double exponential_ndcg(const Query* query, Py_ssize_t k) noexcept:
    return normalized_gain(query, k, True)


cdef double first_hit(const Query* query, Py_ssize_t k, bint over_rank) noexcept:
    """The chance of a relevant item in the first `k`, or the mean of one over its rank."""
    if not query.tie_count:
        return 0
    cdef Tie tie = query.ties[0]
    cdef double none_yet = 1, total = 0
    cdef Py_ssize_t i
    for i in range(min(within(tie, k), tie.size - tie.relevant + 1)):
        total += none_yet * tie.relevant / (tie.size - i) / (tie.start + i + 1)
        none_yet *= <double>(tie.size - i - tie.relevant) / (tie.size - i)
    return total if over_rank else 1 - none_yet


cdef double reciprocal_rank(const Query* query, Py_ssize_t k) noexcept:
    return first_hit(query, k, True)


cdef double hit(const Query* query, Py_ssize_t k) noexcept:
    return first_hit(query, k, False)


cdef double average_precision(const Query* query, Py_ssize_t k) noexcept:
    cdef double total = 0, share, share_of_others
    cdef Py_ssize_t earlier = 0, i
    cdef Tie tie
    for tie in query.ties[:query.tie_count]:
        share = <double>tie.relevant / tie.size
        share_of_others = <double>(tie.relevant - 1) / max(tie.size - 1, 1)
        for i in range(within(tie, k)):
            total += share * (earlier + 1 + i * share_of_others) / (tie.start + i + 1)
        earlier += tie.relevant
    return total / query.relevant


cdef double hits(const Query* query, Py_ssize_t k) noexcept:
    cdef double total = 0
    cdef Tie tie
    for tie in query.ties[:query.tie_count]:
        total += <double>tie.relevant * within(tie, k) / tie.size
    return total


cdef double precision(const Query* query, Py_ssize_t k) noexcept:
    return hits(query, k) / k


cdef double recall(const Query* query, Py_ssize_t k) noexcept:
    return hits(query, k) / query.relevant


cdef Py_ssize_t count_irrelevant(const Query* query) noexcept:
    cdef Py_ssize_t count = query.retrieved
    cdef Tie tie
    for tie in query.ties[:query.tie_count]:
        count -= tie.relevant
    return count


cdef double auc(const Query* query, Py_ssize_t k) noexcept:
    cdef Py_ssize_t irrelevant = count_irrelevant(query), earlier = 0, not_above
    cdef double wins = 0
    cdef Tie tie
    for tie in query.ties[:query.tie_count]:
        not_above = irrelevant - (tie.start - earlier)
        wins += tie.relevant * (not_above - 0.5 * (tie.size - tie.relevant))
        earlier += tie.relevant
    return wins / irrelevant / query.relevant if irrelevant else 0


cdef double has_relevant(const Query* query, Py_ssize_t k) noexcept:
    return 1


cdef double has_both_classes(const Query* query, Py_ssize_t k) noexcept:
    return count_irrelevant(query) > 0


# Called only for a query that has a relevant item. Any other scores 0.
ctypedef double (*Measure)(const Query* query, Py_ssize_t k) noexcept


cdef Measure measure_named(str name) except NULL:
    if name == "linear ndcg":
        return linear_ndcg
    if name == "exponential ndcg":
        return exponential_ndcg
    if name == "reciprocal rank":
        return reciprocal_rank
    if name == "hit":
        return hit
    if name == "average precision":
        return average_precision
    if name == "precision":
        return precision
    if name == "recall":
        return recall
    if name == "auc":
        return auc
    if name == "has relevant":
        return has_relevant
    if name == "has both classes":
        return has_both_classes
    raise ValueError(f"There is no measure {name!r}.")


cdef void* allocate(size_t count, size_t size) except NULL:
    cdef void* memory = PyMem_Malloc((count + 1) * size)
    if memory == NULL:
        raise MemoryError
    return memory


@cython.final
@cython.boundscheck(False)
@cython.wraparound(False)
cdef class Rankings:
    """Queries laid end to end, with `sizes` items each. An item scored NaN was not retrieved.

    With `break_ties`, the later of two tied items ranks first. Only the first `depth` items of
    each query are ranked, or with None all.
    """

    cdef Query* queries
    cdef Item* items
    cdef Tie* ties
    cdef Py_ssize_t size

    def __cinit__(
        self,
        const double[::1] relevance,
        const double[::1] scores,
        const int64_t[::1] sizes,
        bint break_ties,
        depth,
    ):
        cdef Py_ssize_t k = 2**62 if depth is None else max(depth, 1)
        cdef Py_ssize_t total = scores.shape[0], start = 0, index, i
        counts = np.asarray(sizes)
        if not relevance.shape[0] == total == counts.sum() or counts.min(initial=0) < 0:
            raise ValueError("The sizes do not add up to the items.")
        self.size = sizes.shape[0]
        self.queries = <Query*>allocate(self.size, sizeof(Query))
        self.items = <Item*>allocate(2 * total + counts.max(initial=0), sizeof(Item))
        self.ties = <Tie*>allocate(total, sizeof(Tie))
        cdef Item* spare = self.items + 2 * total
        # Only what is kept takes room, so most of this memory is never touched.
        cdef Query query = Query(self.items, self.items + total, self.ties, 0, 0, 0)
        for index in range(self.size):
            for i in reversed(range(start, start + sizes[index])):
                query.ranked[query.retrieved] = Item(scores[i], max(relevance[i], 0.0))
                query.retrieved += not isnan(scores[i])
                query.ideal[query.relevant].key = relevance[i]
                query.relevant += relevance[i] > 0
            query.retrieved = sort_highest(query.ranked, query.retrieved, k, spare)
            sort_highest(query.ideal, query.relevant, k, spare)
            self.queries[index] = query
            find_ties(&self.queries[index], break_ties, spare)
            query.ranked += query.retrieved
            query.ideal += min(query.relevant, k)
            query.ties += self.queries[index].tie_count
            start, query.retrieved, query.relevant = start + sizes[index], 0, 0

    def __dealloc__(self):
        PyMem_Free(self.queries)
        PyMem_Free(self.items)
        PyMem_Free(self.ties)

    def terms(self, str measure, k):
        """The measure of each query's first `k` items, or with None of all."""
        cdef Measure score = measure_named(measure)
        cdef Py_ssize_t index, depth = 2**62 if k is None else k
        terms = np.zeros(self.size)
        cdef double[::1] view = terms
        for index in range(self.size):
            if self.queries[index].relevant:
                view[index] = score(self.queries + index, depth)
        return terms

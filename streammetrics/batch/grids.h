/* Numbers the cells of a grid of label pairs. */
#ifndef STREAMMETRICS_GRIDS_H
#define STREAMMETRICS_GRIDS_H

#include "streammetrics/batch/wide.h"

/* The labels from `low` to below `low + 2**bits`. */
typedef struct {
    const int64_t *labels;
    int64_t low;
    int bits;
} Side;

/* The cells of `size` rows from `start` on. Returns whether all their labels lie on the grid. */
WIDE("avx2")
static int find_cells(Side truth, Side prediction, ptrdiff_t start, ptrdiff_t size,
                      uint64_t *__restrict cells) {
    uint64_t firsts = 0, seconds = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        const uint64_t first = (uint64_t)truth.labels[start + i] - (uint64_t)truth.low;
        const uint64_t second = (uint64_t)prediction.labels[start + i] - (uint64_t)prediction.low;
        firsts |= first;
        seconds |= second;
        cells[i] = first << prediction.bits | second;
    }
    return !(firsts >> truth.bits | seconds >> prediction.bits);
}

#endif

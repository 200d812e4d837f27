/* The grid of a score histogram. A cell is named by its edge: the lowest score it may hold. */
#ifndef STREAMMETRICS_GRID_H
#define STREAMMETRICS_GRID_H

#include <float.h>

#include "streammetrics/batch/wide.h"

/* The bits of the score's edge, on the grid that forgets the last `shift` bits of a float.
 *
 * From 0.5 to 1 it is 1 - score whose bits are forgotten, so that scores near 1 resolve as finely
 * as those near 0. Exactly 0, exactly 1 and the infinities have cells of their own. Every grid
 * refines the next, so an edge stands for its scores at any larger shift. */
static inline int64_t edge_of(double score, int shift) {
    const int64_t mask = (int64_t)(((uint64_t)1 << shift) - 1);
    const int64_t half = bits_of(0.5), one = bits_of(1.0), largest = bits_of(DBL_MAX);
    const int64_t bits = bits_of(score), magnitude = bits & INT64_MAX;
    const int mirrored = (bits >= half) & (bits <= one);

    const int64_t first = bits > one ? one + 1 : 1;
    const int64_t down = (bits & ~mask) > first ? bits & ~mask : first;

    /* A distance below 1 or below 0 is rounded up, to round the score down. */
    const int64_t distance = mirrored ? bits_of(1 - score) : magnitude;
    const int64_t farthest = mirrored ? half : largest;
    const int64_t below = (distance - 1) | mask;
    const int64_t up = (below < farthest - 1 ? below : farthest - 1) + 1;
    const int64_t flipped = bits_of((mirrored ? 1.0 : 0.0) - number_of(up));

    const int64_t edge = (mirrored | (bits < 0)) ? flipped : (bits == 0 ? 0 : down);
    return magnitude > largest ? bits : edge;
}

/* Shifted, this numbers neighbouring cells consecutively, which hashes with hardly a collision. */
static inline uint64_t place_of(int64_t edge) {
    const int64_t half = bits_of(0.5), mirror = 2 * half - bits_of(fabs(1 - number_of(edge)));
    const int64_t mirrored = -(int64_t)((uint64_t)edge - half < (uint64_t)1 << 52);
    return (mirror & mirrored) | (edge & ~mirrored);
}

/* Replaces edges that lie `stride` words apart by their edges at a larger shift. */
WIDE("avx2") static void coarsen_edges(int64_t *edges, ptrdiff_t size, int stride, int shift) {
    enum { BLOCK = 64 };
    for (ptrdiff_t start = 0; start < size; start += BLOCK) {
        const int length = size - start < BLOCK ? (int)(size - start) : BLOCK;
        int64_t block[BLOCK];
        for (int i = 0; i < length; i++) block[i] = edges[(start + i) * stride];
        for (int i = 0; i < length; i++) block[i] = edge_of(number_of(block[i]), shift);
        for (int i = 0; i < length; i++) edges[(start + i) * stride] = block[i];
    }
}

enum { SHORT_KEY_SHIFT = 34 };

/* 32-bit keys, equal only for scores that share a cell, for a shift of SHORT_KEY_SHIFT or more.
 * The top two bits name the stretch of the line, and no key has all bits set. */
WIDE("avx2")
static void short_keys(const double *scores, ptrdiff_t size, int shift, uint32_t *__restrict keys) {
    for (ptrdiff_t i = 0; i < size; i++) {
        const double score = scores[i];
        const uint64_t mirrored = (score >= 0.5) & (score <= 1), low = score <= 0;
        const uint64_t distance = bits_of(mirrored ? 1 - score : fabs(score)) - (mirrored | low);
        const uint64_t stretch = score > 1 ? 3 : 2 * low + mirrored;
        keys[i] = (uint32_t)(stretch << 30 | distance >> shift);
    }
}

#endif

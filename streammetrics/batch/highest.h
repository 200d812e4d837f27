/* The top class of a wide row of class scores. */
#ifndef STREAMMETRICS_HIGHEST_H
#define STREAMMETRICS_HIGHEST_H

#include "streammetrics/batch/wide.h"

/* Compilers vectorize many maxima side by side, but not a single one. */
enum { MAXIMA = 32 };

static inline void keep_higher(double *maxima, const double *scores, ptrdiff_t size) {
    for (ptrdiff_t i = 0; i < size; i++) maxima[i] = scores[i] > maxima[i] ? scores[i] : maxima[i];
}

/* The position of the first of the highest scores. There are MAXIMA or more, and none is NaN. */
WIDE("avx2") static ptrdiff_t first_highest(const double *scores, ptrdiff_t size) {
    const ptrdiff_t rest = size % MAXIMA;
    double maxima[MAXIMA]; /* The i-th is that of scores i, i + MAXIMA, and so on. */
    for (int i = 0; i < MAXIMA; i++) maxima[i] = scores[i];
    for (ptrdiff_t start = MAXIMA; start < size - rest; start += MAXIMA) {
        keep_higher(maxima, scores + start, MAXIMA);
    }
    keep_higher(maxima, scores + size - rest, rest);

    double top = maxima[0];
    for (int i = 1; i < MAXIMA; i++) keep_higher(&top, maxima + i, 1);
    ptrdiff_t first = size - 1;
    for (int i = 0; i < MAXIMA; i++) {
        for (ptrdiff_t position = i; maxima[i] == top && position < first; position += MAXIMA) {
            if (scores[position] == top) first = position;
        }
    }
    return first;
}

#endif

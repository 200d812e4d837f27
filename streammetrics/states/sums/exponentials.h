/* The sum of exp(logit - top), in a vectorized loop whose result does not depend on order. */
#ifndef STREAMMETRICS_EXPONENTIALS_H
#define STREAMMETRICS_EXPONENTIALS_H

#include <float.h>

#include "streammetrics/batch/wide.h"

/* exp(x) for x <= 0, to about 3e-16. Below -50 it is too small to change any sum here. */
static inline double small_exponential(double x) {
    const double shifter = 0x1.8p52, ln2_high = 0x1.62e42fee00000p-1, ln2_low = 0x1.a39ef35793c76p-33;
    x = x < -50 ? -50 : x;
    const double shifted = x * 0x1.71547652b82fep0 + shifter, halvings = shifted - shifter;
    const double r = (x - halvings * ln2_high) - halvings * ln2_low, r2 = r * r;
    /* Taylor's series by Estrin's scheme, so that few operations wait for another. */
    const double r4 = r2 * r2;
    const double low = (1 / 2.0 + r * (1 / 6.0)) + r2 * (1 / 24.0 + r * (1 / 120.0));
    const double middle = (1 / 720.0 + r * (1 / 5040.0)) + r2 * (1 / 40320.0 + r * (1 / 362880.0));
    const double high = (1 / 3628800.0 + r * (1 / 39916800.0)) + r2 * (1 / 479001600.0);
    const double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    return number_of((int64_t)((uint64_t)bits_of(series) + ((uint64_t)bits_of(shifted) << 52)));
}

/* Splits a term into multiples of 2**-30 and of 2**-62, so that 2**22 of either add up exactly. */
static inline void add_exponential(double x, double *coarse, double *fine) {
    const double term = small_exponential(x), high = (term + 0x1.8p22) - 0x1.8p22;
    *coarse += high;
    *fine += ((term - high) + 0x1.8p-10) - 0x1.8p-10;
}

WIDE("avx2")
static void add_exponentials(const double *logits, ptrdiff_t size, double top, double *sums) {
    double coarse[LANES] = {0}, fine[LANES] = {0};
    ptrdiff_t i = 0;
    for (; i + LANES <= size; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            add_exponential(logits[i + lane] - top, &coarse[lane], &fine[lane]);
        }
    }
    for (; i < size; i++) add_exponential(logits[i] - top, &sums[0], &sums[1]);
    for (int lane = 0; lane < (size < LANES ? 0 : LANES); lane++) {
        sums[0] += coarse[lane];
        sums[1] += fine[lane];
    }
}

WIDE("avx2") static double highest(const double *logits, ptrdiff_t size) {
    int64_t top = INT64_MIN; /* Flipping a negative float's other bits gives integers its order. */
    for (ptrdiff_t i = 0; i < size; i++) {
        const int64_t bits = bits_of(logits[i]), rank = bits < 0 ? bits ^ INT64_MAX : bits;
        top = rank > top ? rank : top;
    }
    return number_of(top < 0 ? top ^ INT64_MAX : top);
}

#endif

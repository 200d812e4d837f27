/* Vectorized arithmetic on blocks of terms, for exact sums. */
#ifndef STREAMMETRICS_BLOCKS_H
#define STREAMMETRICS_BLOCKS_H

#include "streammetrics/batch/wide.h"

enum { BLOCK_BITS = 9, BLOCK = 1 << BLOCK_BITS };

/* left * right == high + low, exactly. */
WIDE("avx512f", "fma")
static void multiply_exactly(const double *left, const double *right, ptrdiff_t size,
                             double *__restrict high, double *__restrict low) {
    for (ptrdiff_t i = 0; i < size; i++) {
        high[i] = left[i] * right[i];
        low[i] = fma(left[i], right[i], -high[i]);
    }
}

/* The same for weights, which are first rounded to multiples of 2**-64. A row that is skipped or
 * weightless was not checked, so its term may be anything: it gives 0. */
WIDE("avx512f", "fma")
static void weigh_exactly(const double *weights, const double *terms, ptrdiff_t size,
                          double *__restrict high, double *__restrict low) {
    for (ptrdiff_t i = 0; i < size; i++) {
        const double given = weights[i], rounded = (given + 0x1p-12) - 0x1p-12, any = terms[i];
        const double weight = given >= 0x1p-12 ? given : (given > 0 ? rounded : 0);
        const double term = given > 0 ? any : 0;
        high[i] = weight * term;
        low[i] = fma(weight, term, -high[i]);
    }
}

/* Moves the leading 80 or so bits of a block into two sums, without rounding, and returns whether
 * anything is left in `terms`. `size` is a multiple of LANES and at most BLOCK.
 *
 * (x + sigma) - sigma rounds x to a grid so coarse that a block of such numbers adds up exactly
 * (Rump, Ogita and Oishi, 2008). */
WIDE("avx512f", "avx2") static int peel(double *terms, ptrdiff_t size, double *sums) {
    int32_t top = 0; /* Order among magnitudes is order among their high words. */
    for (ptrdiff_t i = 0; i < size; i++) {
        int32_t word = (int32_t)((uint64_t)bits_of(terms[i]) >> 32) & INT32_MAX;
        top = word > top ? word : top;
    }
    const int64_t exponent = (top >> 20) + BLOCK_BITS + 2;
    sums[0] = sums[1] = 0;
    if (exponent < 64 || exponent > 2045) return 1;
    const double coarse = number_of(exponent << 52);
    const double fine = number_of((exponent - 53 + BLOCK_BITS + 2) << 52);

    double highs[LANES] = {0}, lows[LANES] = {0};
    int64_t left[LANES] = {0};
    for (ptrdiff_t i = 0; i < size; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            const double high = (terms[i + lane] + coarse) - coarse;
            const double rest = terms[i + lane] - high;
            const double low = (rest + fine) - fine;
            highs[lane] += high;
            lows[lane] += low;
            terms[i + lane] = rest - low;
            left[lane] |= bits_of(rest - low);
        }
    }
    int64_t any = 0;
    for (int lane = 0; lane < LANES; lane++) {
        sums[0] += highs[lane];
        sums[1] += lows[lane];
        any |= left[lane];
    }
    return (any & INT64_MAX) != 0;
}

#endif

/* Facts about a column, each from one vectorized pass. */
#ifndef STREAMMETRICS_SCANS_H
#define STREAMMETRICS_SCANS_H

#include "streammetrics/batch/wide.h"

/* The highest exponent field among the numbers: 2047 if one is NaN or infinite. */
WIDE("avx2") static int top_exponent(const double *numbers, ptrdiff_t size) {
    int32_t top = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        int32_t exponent = (int32_t)((uint64_t)bits_of(numbers[i]) >> 52) & 2047;
        top = exponent > top ? exponent : top;
    }
    return top;
}

/* Copies float32 numbers to float64, and returns their `top_exponent` or more. */
WIDE("avx512f", "avx2")
static int widen_all(const char *floats, ptrdiff_t size, double *__restrict numbers) {
    int32_t top = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        float number;
        int32_t bits;
        memcpy(&number, floats + 4 * i, 4);
        memcpy(&bits, floats + 4 * i, 4);
        numbers[i] = number;
        top = (bits & INT32_MAX) > top ? bits & INT32_MAX : top;
    }
    return top >> 23 == 255 ? 2047 : (top >> 23) + 1023 - 127;
}

/* The least and the greatest of some integers; 0 and 0 if there are none. */
WIDE("avx2")
static void exact_range(const int64_t *integers, ptrdiff_t size, int64_t *low, int64_t *high) {
    int64_t least = size ? integers[0] : 0, most = least;
    for (ptrdiff_t i = 0; i < size; i++) {
        least = integers[i] < least ? integers[i] : least;
        most = integers[i] > most ? integers[i] : most;
    }
    *low = least;
    *high = most;
}

/* A range that holds every integer. It need not be tight, which makes the usual case cheap. */
WIDE("avx2")
static void integer_range(const int64_t *integers, ptrdiff_t size, int64_t *low, int64_t *high) {
    int64_t least = 0, most = 0;
    for (ptrdiff_t i = 0; i < size; i++) most |= integers[i];
    if (most < 0) exact_range(integers, size, &least, &most);
    *low = least;
    *high = most;
}

/* How many of the integers are 1, or -1 unless all are 0 or 1. */
WIDE("avx2") static ptrdiff_t count_ones(const int64_t *integers, ptrdiff_t size) {
    uint64_t ones = 0, seen = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        ones += integers[i];
        seen |= integers[i];
    }
    return seen > 1 ? -1 : (ptrdiff_t)ones;
}

/* Converts numbers below 2**53, and returns whether all were whole. */
WIDE("avx2") static int to_integers(const double *numbers, ptrdiff_t size, int64_t *integers) {
    int whole = 1;
    for (ptrdiff_t i = 0; i < size; i++) {
        integers[i] = (int64_t)numbers[i];
        whole &= (double)integers[i] == numbers[i];
    }
    return whole;
}

/* The sum of at most 256 weights, each rounded to a multiple of 2**-64, as two exact parts. The
 * second may be negative. Returns false, and nothing of use, unless all lie from 1e-10 to 2**20. */
WIDE("avx2") static int sum_usual_weights(const double *weights, ptrdiff_t size, double *sums) {
    double highs[LANES] = {0}, lows[LANES] = {0};
    int64_t unusual[LANES] = {0}, any = size % LANES;
    for (ptrdiff_t i = 0; i + LANES <= size; i += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            const double weight = weights[i + lane];
            const double high = (weight + 0x1p32) - 0x1p32; /* a multiple of 2**-20 */
            highs[lane] += high;
            lows[lane] += ((weight - high) + 0x1.8p-12) - 0x1.8p-12;
            unusual[lane] |= !((weight >= 1e-10) & (weight <= 0x1p20));
        }
    }
    sums[0] = sums[1] = 0;
    for (int lane = 0; lane < LANES; lane++) {
        sums[0] += highs[lane];
        sums[1] += lows[lane];
        any |= unusual[lane];
    }
    return !any;
}

/* 1 for each score that reaches the threshold, and 0 for the others. */
WIDE("avx2")
static void mark_reached(const double *scores, ptrdiff_t size, double threshold, int64_t *marks) {
    for (ptrdiff_t i = 0; i < size; i++) marks[i] = scores[i] >= threshold;
}

/* Whether one of the 64-bit words is the wanted one. */
WIDE("avx2") static int contains(const void *words, ptrdiff_t size, int64_t wanted) {
    int64_t found = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        int64_t word;
        memcpy(&word, (const char *)words + 8 * i, 8);
        found |= word == wanted;
    }
    return found != 0;
}

/* Whether no score is negative, and every row of the matrix sums to nearly 1. */
WIDE("avx2")
static int are_distributions(const double *scores, ptrdiff_t rows, ptrdiff_t width, double slack) {
    int64_t signs = 0;
    int all_near = 1;
    for (ptrdiff_t i = 0; i < rows * width; i++) signs |= bits_of(scores[i]);
    for (const double *row = scores; row < scores + rows * width; row += width) {
        double even = 0, odd = width % 2 ? row[width - 1] : 0; /* Neither waits for the other. */
        for (ptrdiff_t i = 0; i + 1 < width; i += 2) even += row[i], odd += row[i + 1];
        all_near &= fabs(even + odd - 1) <= slack;
    }
    return signs >= 0 && all_near;
}

/* Whether every integer lies in 0..limit - 1. */
WIDE("avx2") static int all_below(const int64_t *integers, ptrdiff_t size, uint64_t limit) {
    int64_t outside = 0;
    for (ptrdiff_t i = 0; i < size; i++) outside |= (uint64_t)integers[i] >= limit;
    return !outside;
}

#endif

/* One row of class scores as float64, from any float type and any stride. */
#ifndef STREAMMETRICS_WIDENING_H
#define STREAMMETRICS_WIDENING_H

#include <float.h>

#include "streammetrics/batch/wide.h"

enum { FLOAT64, FLOAT32, FLOAT16, BFLOAT16 };
enum { HAS_FINITE = 1, HAS_MINUS_INFINITY = 2, HAS_INFINITY = 4, HAS_NAN = 8 };

static inline double from_float64(const char *address) {
    double number;
    memcpy(&number, address, sizeof number);
    return number;
}

static inline double from_float32(const char *address) {
    float number;
    memcpy(&number, address, sizeof number);
    return number;
}

static inline double from_bfloat16(const char *address) {
    uint16_t half;
    memcpy(&half, address, sizeof half);
    const uint32_t bits = (uint32_t)half << 16;
    return from_float32((const char *)&bits);
}

static inline double from_float16(const char *address) {
    uint16_t half;
    memcpy(&half, address, sizeof half);
    const int64_t exponent = half >> 10 & 31, fraction = half & 1023;
    const int64_t normal = (exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42;
    const double size = exponent ? number_of(normal) : (int32_t)fraction * 0x1p-24;
    return half >> 15 ? -size : size;
}

/* With a constant stride, the compiler vectorizes the loop. */
#define WIDEN_WITH(convert, size)                                                      \
    if (stride == size) {                                                              \
        for (ptrdiff_t i = 0; i < width; i++) out[i] = convert(row + i * size);        \
    } else {                                                                           \
        for (ptrdiff_t i = 0; i < width; i++) out[i] = convert(row + i * stride);      \
    }

WIDE("avx2")
static void widen(const char *row, int type, ptrdiff_t stride, ptrdiff_t width,
                  double *__restrict out) {
    if (type == FLOAT32) { WIDEN_WITH(from_float32, 4) }
    if (type == FLOAT64) { WIDEN_WITH(from_float64, 8) }
    if (type == FLOAT16) { WIDEN_WITH(from_float16, 2) }
    if (type == BFLOAT16) { WIDEN_WITH(from_bfloat16, 2) }
}

#define RETURN_WHETHER_ORDINARY(convert, size)                                             \
    for (ptrdiff_t i = 0; i < width; i++) others += !(fabs(convert(row + i * size)) < DBL_MAX); \
    return !others;

/* True only if `classify` would find nothing but finite scores. It is quicker, writing nothing. */
WIDE("avx2")
static int is_ordinary(const char *row, int type, ptrdiff_t stride, ptrdiff_t width) {
    int64_t others = 0;
    if (type == FLOAT32 && stride == 4) { RETURN_WHETHER_ORDINARY(from_float32, 4) }
    if (type == FLOAT64 && stride == 8) { RETURN_WHETHER_ORDINARY(from_float64, 8) }
    if (type == BFLOAT16 && stride == 2) { RETURN_WHETHER_ORDINARY(from_bfloat16, 2) }
    return 0;
}

/* Says which kinds of value there are, and replaces -inf by the lowest finite float. */
WIDE("avx2") static int classify(double *scores, ptrdiff_t width) {
    int64_t kinds = 0;
    for (ptrdiff_t i = 0; i < width; i++) {
        const double score = scores[i];
        kinds |= score != score        ? HAS_NAN
                 : score == INFINITY   ? HAS_INFINITY
                 : score <= -DBL_MAX   ? HAS_MINUS_INFINITY
                                       : HAS_FINITE;
        scores[i] = score == -INFINITY ? -DBL_MAX : score;
    }
    return (int)kinds;
}

#endif

/* Marks a loop to be compiled once more for wider instructions, chosen when the module loads.
 * Every such loop gives the same bits on either path. */
#ifndef STREAMMETRICS_WIDE_H
#define STREAMMETRICS_WIDE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__has_attribute)
#if __has_attribute(target_clones)
#define WIDE(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#endif
#endif
#ifndef WIDE
#define WIDE(...)
#endif

/* Starts to load the two cache lines that a small object at this address may span. */
#if defined(__GNUC__)
#define prefetch(address) \
    (__builtin_prefetch(address), __builtin_prefetch((const char *)(address) + 64))
#else
#define prefetch(address) ((void)(address))
#endif

/* Independent running values that a compiler may keep in vector registers. */
enum { LANES = 16 };

static inline int64_t bits_of(double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline double number_of(int64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

#endif

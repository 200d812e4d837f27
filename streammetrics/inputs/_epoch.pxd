from libc.math cimport rint
from libc.stdint cimport int64_t


cdef inline int64_t to_microseconds(double seconds) noexcept:
    """Rounded down, but the float nearest to a whole microsecond means just that.

    Seconds are clipped at 4e12: beyond any real time, and within int64 as microseconds.
    """
    seconds = max(-4e12, min(seconds, 4e12))
    cdef double nearest = rint(seconds * 1e6)
    return <int64_t>nearest - (nearest / 1e6 > seconds)

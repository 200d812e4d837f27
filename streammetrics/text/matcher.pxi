"""What ROUGE needs to know of a kind of unit, such as bigrams."""


cdef class Matcher:
    """Made for one corpus, with room for its longest texts."""

    cdef int64_t units(self, Py_ssize_t length) noexcept:
        """How many units a text of this many tokens has. For none, it may be negative."""
        return length

    cdef int64_t shared(self, Tokens hypothesis, Tokens reference) except -1:
        """How many units the two texts have in common."""
        raise NotImplementedError

cpdef bint is_plain_key(item) except -1
cpdef tuple kinds_of(key)

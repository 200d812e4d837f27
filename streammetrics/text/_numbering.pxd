# A scratch hash table that gives keys the numbers 1, 2, 3 and so on. Each sentence reuses it.

from cpython.mem cimport PyMem_Realloc
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset


cdef struct Numbering:
    # All zeros is a table without memory. Its owner frees `slots` and `keys`.
    int32_t* slots
    uint64_t* keys  # by number
    Py_ssize_t capacity
    int bits
    int32_t size


cdef inline void* resized(void* memory, size_t size) except NULL:
    memory = PyMem_Realloc(memory, size + 1)
    if memory == NULL:
        raise MemoryError
    return memory


cdef inline int restart(Numbering* table, Py_ssize_t most_keys) except -1:
    table.size, table.bits = 0, 9  # Collisions cost more than clearing a few hundred slots.
    while 1 << table.bits < 4 * most_keys:
        table.bits += 1
    cdef Py_ssize_t slots = 1 << table.bits
    if slots > table.capacity:
        table.slots = <int32_t*>resized(table.slots, slots * sizeof(int32_t))
        table.keys = <uint64_t*>resized(table.keys, (slots // 4 + 1) * sizeof(uint64_t))
        table.capacity = slots
    memset(table.slots, 0, slots * sizeof(int32_t))
    table.keys[0] = 0  # `number_of` reads it for an empty slot.
    return 0


cdef inline size_t first_slot(const Numbering* table, uint64_t key) noexcept:
    return (key * 0x9E3779B97F4A7C15ULL) >> (64 - table.bits)


cdef inline size_t next_slot(const Numbering* table, size_t slot) noexcept:
    return (slot + 1) & ((<size_t>1 << table.bits) - 1)


cdef inline int32_t number_at(Numbering* table, size_t slot, uint64_t key, bint admit) noexcept:
    """The number in the key's slot. An empty one gets the next number if `admit` is true."""
    cdef int32_t number = table.slots[slot]
    if admit:  # Without a branch on whether the key is new, which is unpredictable.
        table.size += number == 0
        number |= table.size * (number == 0)
        table.slots[slot], table.keys[number] = number, key
    return number


cdef inline int32_t number_of(Numbering* table, uint64_t key, bint admit) noexcept:
    """The key's number. A new key gets the next one if `admit` is true, else 0."""
    cdef size_t slot = first_slot(table, key)
    # One test, for a slot that is taken and by another key, since either alone is unpredictable.
    while min(<uint64_t>table.slots[slot], table.keys[table.slots[slot]] ^ key):
        slot = next_slot(table, slot)
    return number_at(table, slot, key, admit)

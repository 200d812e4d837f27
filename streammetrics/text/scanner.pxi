"""Finds where tokens start and stop."""

from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_DATA, Py_UNICODE_ISSPACE
from libc.stdint cimport int32_t, uint32_t

from streammetrics.text._numbering cimport resized

import string
import unicodedata


cdef struct Span:
    int32_t start, stop


cdef enum Rules:
    WORDS
    MTEVAL
    CHARACTERS
    CHARACTERS_AND_SPACES
    ASCII
    UNICODE


cdef extern from "Python.h":
    uint32_t* copy_characters "PyUnicode_AsUCS4"(
        object text, uint32_t* buffer, Py_ssize_t size, int terminate
    ) except NULL


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    str PyUnicode_New(Py_ssize_t length, uint32_t largest_character)


RULES = ("words", "13a", "characters", "characters and spaces", "ascii", "unicode")

cdef enum Role:
    UNKNOWN
    GAP
    LETTER  # starts or continues a word
    SOLO  # is a token by itself
    MARK  # continues any token, and starts none

SOLO_SCRIPTS = ("CJK ", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA")
JOINERS = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"

cdef unsigned char ascii_roles[6][128]
cdef unsigned char unicode_roles[0x110000]  # filled as characters are met
cdef unsigned char edges_between[4][4]  # how many tokens stop or start between two roles


cdef Role unicode_role(str character) except UNKNOWN:
    category = unicodedata.category(character)[0]
    if category == "M" or character in JOINERS:
        return MARK
    if category not in "LN":
        return GAP
    return SOLO if unicodedata.name(character, "").startswith(SOLO_SCRIPTS) else LETTER


cdef inline Role wide_role(Rules rules, uint32_t code) except UNKNOWN:
    """The role of a character under rules that do not treat ASCII specially."""
    if rules == UNICODE:
        if unicode_roles[code] == UNKNOWN:
            unicode_roles[code] = unicode_role(chr(code))
        return <Role>unicode_roles[code]
    if rules == CHARACTERS_AND_SPACES:
        return SOLO
    if rules == ASCII or Py_UNICODE_ISSPACE(code):
        return GAP
    return SOLO if rules == CHARACTERS else LETTER


cdef int fill_ascii_roles() except -1:
    cdef int rules, code
    for code in range(128):
        for rules in range(len(RULES)):
            ascii_roles[rules][code] = wide_role(UNICODE if rules == ASCII else <Rules>rules, code)
        if chr(code) in string.punctuation and chr(code) not in "'-.,":
            ascii_roles[<int>MTEVAL][code] = SOLO
    return 0


cdef void fill_edges_between() noexcept:
    cdef int before, after
    for before in (GAP, LETTER, SOLO):
        for after in (GAP, LETTER, SOLO):
            if not before == after == LETTER:
                edges_between[before][after] = (before != GAP) + (after != GAP)


fill_ascii_roles()
fill_edges_between()


cdef Rules rules_named(name) except *:
    return RULES.index(name)


cdef inline bint is_digit(uint32_t code) noexcept:
    return c"0" <= code <= c"9"


cdef inline Role mteval_role(
    const uint32_t* text, int32_t length, int32_t i, int32_t* set_apart
) noexcept:
    """The role of a hyphen, a full stop or a comma, which depends on the digits around it."""
    cdef bint after_digit = i > 0 and is_digit(text[i - 1])
    if text[i] == c"-":
        return SOLO if after_digit else LETTER
    if not after_digit and set_apart[0] != i - 1:
        # mteval-v13a's first pattern consumes the character before a full stop or comma,
        # so in a run of them it catches only every other one.
        set_apart[0] = i
        return SOLO
    return LETTER if i + 1 < length and is_digit(text[i + 1]) else SOLO


cdef Py_ssize_t scan(Rules rules, const uint32_t* text, int32_t length, Span* spans) except -1:
    """Write each token's span and return how many. `spans` has room for `length + 1`."""
    cdef const unsigned char* roles = ascii_roles[<int>rules]
    cdef int32_t* edges = <int32_t*>spans  # starts and stops in turn
    cdef int32_t i, set_apart = -2
    cdef size_t role, previous = GAP, count = 0
    for i in range(length):
        if text[i] >= 128:
            role = wide_role(rules, text[i])
            if role == MARK:
                continue
        elif rules == MTEVAL and c"," <= text[i] <= c".":
            role = mteval_role(text, length, i, &set_apart)
        else:
            role = roles[text[i]]
        # Written always and kept only when needed, since word lengths defeat branch prediction.
        edges[count] = edges[count + 1] = i
        count += edges_between[previous][role]
        previous = role
    edges[count] = length
    return (count + 1) // 2


def lowered(str text not None):
    """`text.lower()`, which is several times slower on ASCII."""
    if not PyUnicode_IS_ASCII(text):
        return text.lower()
    cdef Py_ssize_t i, length = len(text)
    cdef str lower = PyUnicode_New(length, 127)
    cdef const unsigned char* source = <const unsigned char*>PyUnicode_DATA(text)
    cdef unsigned char* target = <unsigned char*>PyUnicode_DATA(lower)
    for i in range(length):
        target[i] = source[i] + (c"a" - c"A") * (c"A" <= source[i] <= c"Z")
    return lower


def split(str text not None, rules):
    """The tokens of a text, as strings."""
    cdef Py_ssize_t i, length = len(text)
    cdef Span* spans = <Span*>resized(NULL, (length + 1) * (sizeof(Span) + sizeof(uint32_t)))
    cdef uint32_t* characters = <uint32_t*>(spans + length + 1)
    try:
        copy_characters(text, characters, length, 0)
        count = scan(rules_named(rules), characters, length, spans)
        return [text[spans[i].start : spans[i].stop] for i in range(count)]
    finally:
        PyMem_Free(spans)

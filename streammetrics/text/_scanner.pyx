"""Finds where tokens start and stop."""

from cpython.mem cimport PyMem_Free
from cpython.unicode cimport Py_UNICODE_ISSPACE

from streammetrics.text._numbering cimport resized

import string
import unicodedata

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


fill_ascii_roles()


cdef Rules rules_named(name) except *:
    return RULES.index(name)


cdef inline bint is_digit(uint32_t code) noexcept:
    return c"0" <= code <= c"9"


cdef Py_ssize_t scan(Rules rules, const uint32_t* text, int32_t length, Span* spans) except -1:
    """Write each token's span and return how many. `spans` has room for `length + 1`."""
    cdef const unsigned char* roles = ascii_roles[<int>rules]
    cdef Py_ssize_t count = 0
    cdef int32_t i, set_apart = -2
    cdef int role, previous = GAP
    cdef bint after_digit, starts
    for i in range(length):
        role = roles[text[i]] if text[i] < 128 else wide_role(rules, text[i])
        if rules == MTEVAL and c"," <= text[i] <= c".":
            after_digit = i > 0 and is_digit(text[i - 1])
            if text[i] == c"-":
                role = SOLO if after_digit else LETTER
            elif not after_digit and set_apart != i - 1:
                # mteval-v13a's first pattern consumes the character before a full stop or
                # comma, so in a run of them it catches only every other one.
                role, set_apart = SOLO, i
            elif i + 1 == length or not is_digit(text[i + 1]):
                role = SOLO
        if role == MARK:
            role, starts = previous, False
        else:
            starts = (role == SOLO) | (role == LETTER) & (previous != LETTER)
        # Written always and kept only when needed, since word lengths defeat branch prediction.
        spans[count].start = i
        count += starts
        spans[count - (role != GAP)].stop = i + 1
        previous = role
    return count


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

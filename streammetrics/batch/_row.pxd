# One row as the states see it. Reading runs no Python code and borrows every reference.
# It takes plain values only; anything else goes through `scalars.py` first.

from cpython.dict cimport PyDict_CheckExact, PyDict_Next
from cpython.exc cimport PyErr_Clear
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check, PyFloat_CheckExact
from cpython.long cimport PyLong_AsDouble, PyLong_AsLongLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject, Py_EQ
from cpython.unicode cimport PyUnicode_CheckExact
from libc.math cimport fabs, isfinite
from libc.stdint cimport int64_t

from streammetrics.batch._weight cimport Weight, as_weight, is_usable_weight, rounded_weight


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    const char* utf8_or_null "PyUnicode_AsUTF8"(object text)
    int compare_boxes "PyObject_RichCompareBool"(PyObject* left, PyObject* right, int operator)


cdef struct Label:
    int64_t code  # the integer itself, or the hash of `box`
    PyObject* box  # a string or an integer past int64, else NULL


cdef enum Kind:
    INTEGER  # both a number and a label
    REAL
    TEXT
    MAPPING
    VECTOR


cdef struct Value:
    Kind kind
    double number
    Label label
    PyObject* source  # the dict of a MAPPING; the column labels of a VECTOR, or NULL
    const double* scores
    Py_ssize_t width


cdef struct Row:
    Value truth
    Value prediction
    double weight
    Weight fixed_weight


cdef inline bint is_number(const Value* value) noexcept:
    return value.kind <= REAL


cdef inline bint is_label(const Value* value) noexcept:
    return value.kind == INTEGER or value.kind == TEXT


cdef inline bint is_class_scores(const Value* value) noexcept:
    return value.kind >= MAPPING


cdef inline bint is_text(Label label) noexcept:
    return label.box != NULL and PyUnicode_CheckExact(<object>label.box)


cdef inline bint same_label(Label left, Label right) noexcept:
    if left.box == right.box:
        return left.code == right.code
    if left.code != right.code or left.box == NULL or right.box == NULL:
        return False
    return compare_boxes(left.box, right.box, Py_EQ) == 1


cdef inline object label_object(Label label):
    if label.box == NULL:
        return label.code
    return <object>label.box


cdef inline void set_integer(Value* value, int64_t integer) noexcept:
    value.kind = INTEGER
    value.number = integer
    value.label = Label(integer, NULL)


cdef inline void set_real(Value* value, double number) noexcept:
    value.kind = REAL
    value.number = number
    # Past 2**53 a float no longer says which integer it was.
    if fabs(number) <= 2.0 ** 53 and number == <int64_t>number:
        set_integer(value, <int64_t>number)


cdef inline void set_weight(Row* row, double weight) noexcept:
    row.weight = rounded_weight(weight)
    if weight == 1:
        row.fixed_weight = Weight(1, 0)
    else:
        row.fixed_weight = as_weight(weight)


cdef inline bint read_integer(Value* value, item) noexcept:
    cdef int overflow
    set_integer(value, PyLong_AsLongLongAndOverflow(item, &overflow))
    if not overflow:
        return True
    if item >> 64:
        return False
    value.number = PyLong_AsDouble(item)
    value.label = Label(hash(item), <PyObject*>item)
    return True


cdef inline bint read_text(Value* value, item) noexcept:
    if not PyUnicode_IS_ASCII(item) and utf8_or_null(item) == NULL:
        PyErr_Clear()  # A lone surrogate could never be saved.
        return False
    value.kind = TEXT
    value.label = Label(hash(item), <PyObject*>item)
    return True


cdef inline bint read_scalar(Value* value, item) noexcept:
    if PyFloat_CheckExact(item):
        set_real(value, PyFloat_AS_DOUBLE(item))
        return isfinite(value.number)
    if PyLong_CheckExact(item) or item is True or item is False:
        return read_integer(value, item)
    if PyUnicode_CheckExact(item):
        return read_text(value, item)
    if PyFloat_Check(item):
        set_real(value, PyFloat_AS_DOUBLE(item))
        return isfinite(value.number)
    return False


cdef inline bint read_value(Value* value, item) noexcept:
    cdef Py_ssize_t position = 0
    cdef PyObject* key
    cdef PyObject* score
    if not PyDict_CheckExact(item):
        return read_scalar(value, item)
    while PyDict_Next(item, &position, &key, &score):
        if not (read_scalar(value, <object>key) and is_label(value)):
            return False
        if not (read_scalar(value, <object>score) and is_number(value)):
            return False
    value.kind = MAPPING
    value.source = <PyObject*>item
    value.width = len(<dict>item)
    return True


cdef inline bint read_row(Row* row, truth, prediction, weight) noexcept:
    """Fill `row` and return true if the arguments are one plain row of positive weight."""
    cdef Value given
    if weight is None:
        set_weight(row, 1)
    elif read_scalar(&given, weight) and is_number(&given) and is_usable_weight(given.number):
        set_weight(row, given.number)
    else:
        return False
    return read_scalar(&row.truth, truth) and read_value(&row.prediction, prediction)

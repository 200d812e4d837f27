"""Changes that happen whole or not at all.

Every change is planned first. Planning may run any code and may fail, but alters nothing. The plan
is then committed in compiled code, where Python runs no signal handler: Ctrl-C comes before the
change or after it. Should a lack of memory or a bug stop a commit, the state refuses to be used.
"""

from cpython.object cimport PyObject

from streammetrics.errors import StateError


cdef extern from "Python.h":
    PyObject** PySequence_Fast_ITEMS(object sequence)
    object PyObject_Vectorcall(object function, PyObject** arguments, size_t count, PyObject* names)


cdef class Part:
    """The statistics of some rows, without settings or formulas: states, or a tree of them."""

    cpdef Part _blank(self):
        """A part like this one, with no rows."""
        raise NotImplementedError

    cpdef _plan_rows(self, Batch batch, int sign, Plan plan):
        """Plan to add rows that have no faults, or with a sign of -1 to take them out."""
        raise NotImplementedError

    cpdef _plan_merge(self, Part other, Plan plan):
        """Plan to add the rows of a part like this one."""
        raise NotImplementedError


cdef class Plan:
    """The steps that change `owner`."""

    def __init__(self, Part owner not None):
        require_whole(owner)
        self.owner = owner

    def __cinit__(self):
        self.steps = []  # for each: a count, a function, and that many arguments

    def then(self, function, *arguments):
        """Add a step. The function must be compiled, and must call no Python code."""
        self.steps += (len(arguments), function, *arguments)

    cdef int add_step(self, function, first, second) except -1:
        self.steps.append(2)
        self.steps.append(function)
        self.steps.append(first)
        self.steps.append(second)
        return 0

    cpdef commit(self):
        cdef list steps = self.steps
        cdef Py_ssize_t count, position = 0
        self.steps = []
        self.owner._changes += 1
        try:
            while position < len(steps):
                count = steps[position]
                PyObject_Vectorcall(
                    steps[position + 1], PySequence_Fast_ITEMS(steps) + position + 2, count, NULL
                )
                position += count + 2
        except BaseException as error:
            self.owner.damage = damage_by(error)
            raise


cdef Damage damage_by(error) noexcept:
    return BY_MEMORY if isinstance(error, MemoryError) else BY_ERROR


cdef int refuse_damaged(Damage damage) except -1:
    cause = "Memory ran out" if damage == BY_MEMORY else "An earlier error was raised"
    raise StateError(
        f"{cause} in the middle of a change, so this state is incomplete. "
        "Load the last checkpoint, or start again with reset()."
    )


cpdef absorb(Part part, Part other):
    """Merge `other` into a part that nothing else has seen yet."""
    cdef Plan plan = Plan(part)
    part._plan_merge(other, plan)
    plan.commit()

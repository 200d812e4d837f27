"""Confidence against outcome, in equal-width bins."""

from streammetrics.batch._class_scores cimport (
    Classes,
    are_probabilities,
    probability,
    read_classes,
    top_entry,
)
from streammetrics.batch._row cimport Label, Row, is_class_scores, same_label
from streammetrics.batch._weight cimport Weight, minus, to_weight
from streammetrics.states._state cimport Counters, Share

from streammetrics.states import faults
from streammetrics.states.stored import require


# A bin splits its weight twice: by outcome, and by the probability given to it.
cdef enum:
    MISSES
    HITS
    COMPLEMENT
    CONFIDENCE
    PER_BIN


cdef inline Py_ssize_t bin_of(double given, Py_ssize_t bins) noexcept:
    """The last bin whose lower edge, as the nearest float, is at most the probability."""
    # The product is rounded, so it may fall on either side of an edge: 0.29 * 100 is below 29.
    cdef Py_ssize_t nearest = <Py_ssize_t>(given * bins + 0.5)
    return max(0, min(nearest - (given < <double>nearest / bins), bins - 1))


cdef class CalibrationBins(Counters):
    cdef Py_ssize_t bins
    cdef Classes classes
    cdef bint reads_top

    def __init__(self, bins, from_logits, pos_label, labels):
        super().__init__(bins, from_logits, pos_label, labels)
        self.bins, self.size = bins, bins * PER_BIN
        self.classes = read_classes(pos_label, labels, from_logits)
        self.reads_top = pos_label is None

    cdef object fault(self, const Row* row):
        if is_class_scores(&row.prediction) and row.prediction.width == 0 and self.reads_top:
            return faults.NO_SCORES
        if self.classes.from_logits or are_probabilities(&self.classes, &row.prediction):
            return None
        return faults.NOT_A_PROBABILITY

    cdef int shares(self, const Row* row, Share* shares) except -1:
        cdef Label label = self.classes.positive
        if self.reads_top and is_class_scores(&row.prediction):
            label = top_entry(&self.classes, &row.prediction).label
        cdef double given = probability(&self.classes, &row.prediction, label)
        cdef Py_ssize_t bin = bin_of(given, self.bins)
        cdef Weight confidence = to_weight(row.weight * given)
        shares[0] = Share(bin * PER_BIN + same_label(row.truth.label, label), row.fixed_weight)
        shares[1] = Share(bin * PER_BIN + CONFIDENCE, confidence)
        shares[2] = Share(bin * PER_BIN + COMPLEMENT, minus(row.fixed_weight, confidence))
        return 3

    def units(self):
        """Each bin's weight, hits and confidence, in units of 2**-64."""
        exact = self.totals()
        return [
            (exact[first + MISSES] + exact[first + HITS], exact[first + HITS],
             exact[first + CONFIDENCE])
            for first in range(0, self.size, PER_BIN)
        ]

    def load(self, data):
        super().load(data)
        bins = self.units()
        require(sum(self.totals()) == 2 * self.tally.units, "bins are miscounted")
        require(sum([weight for weight, _, _ in bins]) == self.tally.units, "bins are miscounted")
        require(all([given <= weight for weight, _, given in bins]), "a probability is above 1")

"""The row dispatch of `Rolling`."""

from streammetrics.core._ledger cimport Ledger, add_row, admits, unboxed
from streammetrics.inputs._row cimport Row, read_row


cdef class Ring:
    cdef public Ledger _live
    cdef public object _rows  # a deque of (truth, prediction, weight), oldest first
    cdef public Py_ssize_t _size

    def update(self, y_true, y_pred, sample_weight=None):
        """update($self, /, y_true, y_pred, sample_weight=None)\n--\n
        Add one row or a batch, all of it or none, and return self. The oldest rows make room.
        """
        if not (
            self.push(y_true, y_pred, sample_weight, None)
            or self.push(unboxed(y_true), unboxed(y_pred), unboxed(sample_weight), None)
        ):
            self._plan_rows(self._live._read(y_true, y_pred, sample_weight), {}, 1)()
        return self

    def _take_row(self, y_true, y_pred, sample_weight, keys, Ledger witness not None):
        return self.push(y_true, y_pred, sample_weight, witness)

    cdef bint push(self, truth, prediction, weight, Ledger witness) except -1:
        cdef Row row, evicted
        cdef Ledger live = self._live
        cdef tuple oldest = None
        if type(prediction) is dict:
            prediction = (<dict>prediction).copy()
        cdef tuple newest = (truth, prediction, weight)
        if live is None or not read_row(&row, truth, prediction, weight):
            return False
        if not admits(live, &row, weight, 1):
            return False
        if witness is not None and not admits(witness, &row, None, 1):
            return False
        if len(self._rows) >= self._size:
            oldest = self._rows[0]
            if not read_row(&evicted, oldest[0], oldest[1], oldest[2]):
                return False
            self._rows.popleft()
        self._rows.append(newest)
        add_row(live, &row, 1)
        if oldest is not None:
            add_row(live, &evicted, -1)
        if witness is not None:
            add_row(witness, &row, 1)
        return True

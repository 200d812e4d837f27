from streammetrics.inputs._batch cimport Batch, Column


cdef Column as_integers(Column column)
cdef Batch by_truth(Batch batch)
cdef Batch by_labels(Batch batch)
cdef Batch by_threshold(Batch batch, double threshold)

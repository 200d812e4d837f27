import enum

from typing_extensions import disjoint_base

from streammetrics.inputs.form import LabelRule
from streammetrics.states._counters import Counters
from streammetrics.states.faults import Fault

@disjoint_base
class KindCounters(Counters):
    def __init__(self, rule: LabelRule) -> None: ...
    def fault_of(self, truth: int, prediction: int, facts: int) -> Fault | None: ...
    def clash_fault(self, clash: int, by_truth_alone: int) -> Fault: ...
    def merge_error(self, clash: int) -> Exception: ...
    def recount(self) -> bool: ...

class ValueKind(enum.IntEnum):
    BINARY = 2
    OTHER_INTEGER = 3
    STRING = 4
    FRACTION = 5

class ScoreFacts(enum.IntEnum):
    CLASS_SCORES = 1
    EMPTY = 2
    MIXED_WITH_TRUTH = 4
    WRONG_WIDTH = 8
    NO_POSITIVE_COLUMN = 16
    NO_TRUE_COLUMN = 32

class Clash(enum.IntEnum):
    OF_TRUTHS = 1
    OF_CLUSTERS = 4
    OF_NEGATIVES = 16

"""Which labels a metric allows. Their kinds are counted, to refuse a mix however rows are split."""

from streammetrics.errors import MergeError
from streammetrics.forms.form import LabelRule
from streammetrics.states import faults
from streammetrics.states.faults import Fault
from streammetrics.states.labels._labels import Clash, KindCounters, ScoreFacts, ValueKind
from streammetrics.states.labels.pairs import CategoryWeights, LabelPairs
from streammetrics.states.stored import require


class LabelKinds(KindCounters):
    """Goes before the other states of a metric, which can then trust what its rule promises."""

    __slots__ = ()

    @property
    def rule(self) -> LabelRule:
        rule: LabelRule = self.parameters[0]
        return rule

    @property
    def _is_binary(self) -> bool:
        return self.rule.binary and self.rule.pos_label is None

    def weight_of_ones(self) -> float | None:
        """Of the true labels. It is known only where no predicted label is counted with them."""
        is_known = self._is_binary and self.rule.reading == "binary score"
        *_, not_negative = self.totals()
        return not_negative / 2**64 if is_known else None

    def for_guard(self) -> "LabelKinds":
        return self.empty()

    def fault_of(self, truth: int, prediction: int, facts: int) -> Fault | None:
        reading, _, pos_label, labels = self.rule
        declared = labels[0] if pos_label is None and labels else pos_label
        if reading == "category":
            return faults.NOT_A_CATEGORY if facts or prediction == ValueKind.FRACTION else None
        if truth == ValueKind.FRACTION:
            return faults.not_a_label("y_true")
        if declared is not None and isinstance(declared, str) != (truth == ValueKind.STRING):
            return faults.mixed_with_setting(declared)
        fault = self._scores_fault(facts) if facts else self._scalar_fault(truth, prediction)
        if fault or not self._is_binary or (facts and reading == "any score"):
            return fault
        if truth > ValueKind.BINARY:
            return faults.not_binary("y_true", reading)
        if reading in ("label", "top class") and prediction > ValueKind.BINARY:
            return faults.not_binary("y_pred", reading)
        return None

    def _scalar_fault(self, truth: int, prediction: int) -> Fault | None:
        is_string = prediction == ValueKind.STRING
        match self.rule.reading:
            case "cluster":
                return faults.not_a_label("y_pred") if prediction == ValueKind.FRACTION else None
            case "label" if prediction == ValueKind.FRACTION:
                return faults.SCORE_AS_LABEL
            case "label":
                return None if is_string == (truth == ValueKind.STRING) else faults.MIXED_WITH_TRUTH
            case "top class":
                return faults.LOG_ODDS_AS_LABEL
            case "class scores":
                return faults.NEEDS_CLASS_SCORES
        return faults.LABEL_AS_SCORE if is_string else None

    def _scores_fault(self, facts: int) -> Fault | None:
        reading, _, _, labels = self.rule
        if reading == "cluster":
            return faults.not_a_label("y_pred")
        if reading in ("label", "top class") and facts & ScoreFacts.EMPTY:
            return faults.NO_SCORES
        if facts & ScoreFacts.MIXED_WITH_TRUTH:
            return faults.MIXED_WITH_TRUTH
        if facts & ScoreFacts.WRONG_WIDTH:
            return faults.wrong_width(len(labels or ()))
        if reading == "binary score" and facts & ScoreFacts.NO_POSITIVE_COLUMN:
            return faults.POSITIVE_WITHOUT_COLUMN
        if reading == "binary score" and self._is_binary:
            return None  # Whether the negative label is 0 or -1, its column is not read.
        return faults.TRUTH_WITHOUT_COLUMN if facts & ScoreFacts.NO_TRUE_COLUMN else None

    def clash_fault(self, clash: int, by_truth_alone: int) -> Fault:
        if clash & Clash.OF_NEGATIVES:
            return faults.second_negative("y_true" if by_truth_alone else "y_pred")
        return faults.mixed_with_earlier("y_true" if clash & Clash.OF_TRUTHS else "y_pred")

    def merge_error(self, clash: int) -> MergeError:
        if clash == Clash.OF_NEGATIVES:
            return MergeError(
                f"One side's negative label is 0 and the other's is -1. {faults.ONE_NEGATIVE}"
            )
        return MergeError(
            "One side's labels are strings and the other's are numbers. Convert them, "
            "so that all are of one kind."
        )

    def require_same_kinds(self, pairs: LabelPairs) -> None:
        """A loaded table must hold the kind of label that was counted here."""
        if self.rule.reading == "category" or isinstance(pairs, CategoryWeights):
            return
        predicts_labels = self.rule.reading in ("label", "top class") and not pairs.thresholded
        labels = pairs.any_pair()[: 2 if predicts_labels else 1]
        _, strings, *_ = self.totals()
        require(all(isinstance(x, str) == bool(strings) for x in labels), "labels are miscounted")

    def load(self, data: object) -> None:
        super().load(data)
        require(self.recount(), "labels of two kinds are mixed")
        numbers, strings, *others = self.totals()
        counted_twice = self._is_binary or self.rule.reading in ("cluster", "category")
        require(numbers + strings == self.tally.units, "labels are miscounted")
        require(sum(others) == counted_twice * self.tally.units, "labels are miscounted")

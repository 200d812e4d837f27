"""Every series that can be exported, with its help text, and the labels of its samples."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from prometheus_client.core import Metric

from streammetrics.core.records import path_columns
from streammetrics.errors import SettingError
from streammetrics.values.scalars import quote

_OF_A_RESULT = {
    "value": "The metric's result",
    "interval_low": "Lower end of the confidence interval",
    "interval_high": "Upper end of the confidence interval",
    "bound_low": "The exact value is at least this, whatever the score histogram has lost",
    "bound_high": "The exact value is at most this, whatever the score histogram has lost",
    "support_rows": "Rows behind the value",
    "support_positives": "Truly positive rows behind the value, by weight",
    "difference": "This model's result minus the first model's",
    "difference_low": "Lower end of the difference's confidence interval",
    "difference_high": "Upper end of the difference's confidence interval",
    "difference_p_value": "Two-sided p-value of the difference",
}
_OF_A_DRIFT = {
    "drift_psi": "Population stability index against the reference",
    "drift_ks": "Largest gap between the distribution and the reference's",
    "drift_jensen_shannon": "Jensen-Shannon distance from the reference",
    "drift_wasserstein": "Wasserstein distance from the reference",
    "drift_unseen": "Share of rows outside the reference's range or categories",
    "drift_p_value": "P-value of the test that the PSI exceeds 0.1",
    "drift_missing": "Share of rows that lack a value",
    "drift_flagged": "1 if any of the four tests finds drift",
    "drift_flagged_distribution": "1 if the PSI exceeds 0.1 by more than chance explains",
    "drift_flagged_tails": "1 if far values or a rare category tripled, or fell under a third",
    "drift_flagged_unseen": "1 if many rows are in categories that the reference lacks",
    "drift_flagged_missing": "1 if missing values tripled, or fell under a third",
}
_SCOPED = {
    **_OF_A_RESULT,
    **{f"prediction_{name}": f"{text}, without labels" for name, text in _OF_A_RESULT.items()},
    "estimated_value": "An estimate from scores alone, which is neither measured nor bounded",
    **_OF_A_DRIFT,
    **{f"feature_{name}": f"{text}, for a feature" for name, text in _OF_A_DRIFT.items()},
    **{
        f"challenger_{name}": f"{text}, on the rows that all models scored"
        for name, text in _OF_A_RESULT.items()
        if not name.startswith("difference")
    },
}
_HELP = {
    **{name: f"{text}, by group." for name, text in _SCOPED.items()},
    **{f"overall_{name}": f"{text}, over all rows." for name, text in _SCOPED.items()},
    "worse_segment_flagged": "1 if the group is worse than the rest by more than chance explains.",
    "worse_segment_q_value": "The lowest false discovery rate at which the group is flagged.",
    "worse_segment_baseline": "The result that the group is tested against.",
    "drift_untested_groups": "Groups with rows that the reference has none to test against.",
    "drift_rolled_up": "1 if the reference lacks the group, and a wider one stands in.",
    "feature_drift_rolled_up": "1 if a wider group of the features' reference stands in.",
    "feature_drift_omitted_groups": "Groups past the limit, whose features have no series.",
    "corrected_labels_total": "Labels that replaced a different one, or the default.",
    "correctable_pairs": "Scored pairs that are remembered for corrections.",
    "forgotten_pairs_total": "Pairs that max_pending had no room to remember for corrections.",
    "predictions_total": "Settled predictions, by outcome.",
    "pending_predictions": "Waiting predictions.",
    "labels_total": "Settled labels, by outcome.",
    "pending_labels": "Waiting labels.",
    "label_coverage_ratio": "Share of the window's predictions that have a label.",
    "held_predictions": "Waiting predictions that are held, since their times are far ahead.",
    "held_labels": "Waiting labels that are held, since their times are far ahead.",
    "defaulted_predictions_total": "Predictions that timed out and were given the default label.",
    "dropped_predictions_total": "Never labelled predictions that max_pending had no room for.",
    "dropped_labels_total": "Orphan labels that max_pending had no room for.",
    "refused_events_total": "Defaulted or once held events that the metric then refused.",
}
_LABEL_NAME = re.compile(r"(?!__)[a-zA-Z_][a-zA-Z0-9_]*")
_ALWAYS_TAKEN = re.compile(r"metric|group(_\d+)?|class|outcome")


class Sample(NamedTuple):
    """A number of a series, with a path such as `{"group": "fr", "metric": "f1"}`."""

    name: str
    path: dict[str, Any]
    value: float

    def with_labels(self, constants: dict[str, str]) -> "Sample":
        if taken := constants.keys() & self.path.keys():
            raise _taken(min(taken))
        return self._replace(path=constants | self.path)


def families_of(prefix: str, samples: Iterable[Sample]) -> Iterable[Metric]:
    """A family for every series, also for those without samples."""
    families = {name: _family(f"{prefix}_{name}", text) for name, text in _HELP.items()}
    for name, path, value in samples:
        if not math.isnan(value):  # NaN would never fire an alert, and would poison every average.
            labels = {label: str(key) for label, key in path_columns(path).items()}
            families[name].add_sample(f"{prefix}_{name}", labels, float(value))
    return families.values()


def check_labels(labels: object) -> dict[str, str]:
    if not isinstance(labels, Mapping):
        raise SettingError(f'labels is {quote(labels)}. Pass a dict, such as {{"model": "fraud"}}.')
    for name, value in labels.items():
        if not (isinstance(name, str) and _LABEL_NAME.fullmatch(name)):
            raise SettingError(
                f"labels has the name {quote(name)}. Use letters, digits and underscores, and "
                "start with a letter."
            )
        if _ALWAYS_TAKEN.fullmatch(name):
            raise _taken(name)
        if not (isinstance(value, str) and value):  # To Prometheus, an empty label is no label.
            raise SettingError(f"labels[{name!r}] is {quote(value)}. Pass a string, not empty.")
    return dict(labels)


def _family(name: str, text: str) -> Metric:
    kind = "counter" if name.endswith("_total") else "gauge"
    return Metric(name.removesuffix("_total"), text, kind)


def _taken(name: str) -> SettingError:
    return SettingError(f"labels has the name {name!r}, which the series use. Choose another.")

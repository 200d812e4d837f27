"""Every public accumulator, found by inspection, with settings and rows that suit it."""

import inspect
import itertools

from hypothesis import strategies as st

import streammetrics as sm
from streammetrics.core.structure import form_of
from streammetrics.tree.side_by_side import SideBySide

REQUIRED = {"beta": 2, "k": 2, "n_features": 1, "n": 2}
REQUIRED |= {"p": 0.6, "r": 0.5, "f": 0.5, "q": 0.5, "alpha": 0.2, "levels": [0.1, 0.9]}

# The rows of metrics that take more than their family says.
ROWS_OF = {
    sm.MeanScore: "unit scores",
    sm.Ratio: "fractions",
    sm.LogProbPerplexity: "log probabilities",
    sm.PassAtK: "outcomes",
    sm.Dice: "masks",
    sm.MASE: "scaled values",
    **dict.fromkeys([sm.IntervalCoverage, sm.IntervalScore, sm.QuantileLoss], "intervals"),
}


def public_classes(base):
    members = (getattr(sm, name) for name in sm.__all__)
    return [
        member
        for member in members
        if isinstance(member, type) and issubclass(member, base) and not inspect.isabstract(member)
    ]


def with_defaults(cls, **settings):
    parameters = inspect.signature(cls).parameters.values()
    return cls(*(REQUIRED[p.name] for p in parameters if p.default is p.empty), **settings)


def variants(cls):
    """The class's ways of being set up, each with the kind of rows it then takes."""
    names = inspect.signature(cls).parameters
    if cls in ROWS_OF:
        yield {}, ROWS_OF[cls]
    elif cls is sm.SubsetAccuracy:
        yield {}, "output labels"
    elif cls is sm.Perplexity:
        yield {"from_logits": True}, "class logits"
    elif cls.family == "labels":
        yield {}, "binary labels" if "average" in names else "labels"
        yield {"threshold": 0.5}, "binary scores"
        if "average" in names:
            yield {"average": "weighted"}, "labels"
    elif cls.family == "scores":
        if "pos_label" in names:
            yield {}, "binary scores"
        if "average" in names:
            yield {"average": "macro"}, "class dicts"
            yield {"average": "micro"}, "class vectors"
        if cls in (sm.LogLoss, sm.MulticlassBrier, sm.CalibrationError, sm.TopKAccuracy):
            yield {}, "class dicts"
            yield {}, "class vectors"
    elif cls is sm.EntityF1:
        yield {}, "tags"
        yield {"average": None, "strict": True}, "tags"
    elif cls is sm.Categories:
        yield {}, "categories"
    else:
        yield {}, cls.family


def metric_cases():
    cases = [
        (with_defaults(cls, nan_policy="omit", **settings), kind)
        for cls in public_classes(sm.Metric)
        for settings, kind in variants(cls)
    ]
    return [
        *cases,
        (sm.Accuracy(nan_policy="omit"), "class dicts"),
        (
            sm.NDCG(2, "exponential", ties="trec", no_relevant="skip", nan_policy="omit"),
            "retrieval",
        ),
        (sm.F1(average=None, nan_policy="omit"), "class vectors"),
        (sm.LogLoss(from_logits=True, nan_policy="omit"), "class dicts"),
        (sm.MulticlassBrier(from_logits=True, nan_policy="omit"), "class dicts"),
        (sm.CohenKappa(weights="quadratic", nan_policy="omit"), "labels"),
        (sm.WordErrorRate(store_details=True, nan_policy="omit"), "text"),
        (sm.CharErrorRate(lowercase=True, strip_punctuation=True, nan_policy="omit"), "text"),
    ]


def collection_cases():
    members = {}
    for metric, kind in metric_cases():
        if takes_weights(metric) or kind in ("clustering", "text", "tags"):
            members.setdefault(kind, {})[repr(metric)] = metric
    return [(sm.Collection(metrics), kind) for kind, metrics in members.items()]


def rollable_cases():
    """`Rolling` refuses rows of several outputs."""
    return [(collection, kind) for collection, kind in collection_cases() if "output" not in kind]


def rolling_cases():
    return [(sm.Rolling(collection, 4), kind) for collection, kind in rollable_cases()]


def shape_cases():
    omit = {"nan_policy": "omit"}
    f1, auc = sm.F1(threshold=0.5, **omit), sm.ROCAUC(**omit)
    tokens = sm.Elementwise(sm.F1(average="macro", **omit), ignore_index="ant")
    by_row = sm.MultiOutput(sm.Jaccard(**omit), average="samples")
    return [
        (tokens, "labels"),
        (sm.Elementwise(sm.Perplexity(from_logits=True, **omit), class_axis=-1), "class logits"),
        (nested(["window", "grouped", "jackknife"], tokens), "labels"),
        *(
            (sm.MultiOutput(sm.Collection([f1, auc]), average=average), "output scores")
            for average in ("macro", "micro", "weighted", None)
        ),
        (by_row, "output labels"),
        (sm.Elementwise(sm.Jaccard(average="macro", **omit), background="a"), "labels"),
        (sm.MultiOutput(auc, ignore_index=0), "output scores"),
        (sm.SubsetAccuracy(ignore_index=0, **omit), "output labels"),
        (nested(["grouped", "jackknife"], by_row), "output labels"),
        (nested(["window", "grouped"], sm.MultiOutput(auc)), "output scores"),
    ]


LAYERS = {
    "grouped": sm.Grouped,
    "window": lambda metric: sm.TimeWindow(metric, 30, 10),
    "jackknife": lambda metric: sm.Jackknife(metric, 3),
}
ORDERS = [order for size in (1, 2, 3) for order in itertools.permutations(LAYERS, size)]


def nested(order, metric):
    for layer in reversed(order):
        metric = LAYERS[layer](metric)
    return metric


def nested_cases():
    omit = {"nan_policy": "omit"}
    both = sm.Collection([sm.ROCAUC(**omit), sm.F1(threshold=0.5, **omit)])
    fair = [sm.DemographicParity, sm.EqualOpportunity, sm.EqualizedOdds]
    return [
        *(
            (nested(o, inner), "binary scores")
            for o in ORDERS
            for inner in (both, sm.Rolling(both, 2))
        ),
        *((cls(**omit), "binary labels") for cls in fair),
        (nested(["window", "jackknife"], sm.EqualizedOdds(threshold=0.5, **omit)), "binary scores"),
        (nested(LAYERS, sm.Collection([sm.Mean(**omit), sm.Distribution(**omit)])), "values"),
        (nested(LAYERS, sm.Rolling(sm.Categories(**omit), 2)), "categories"),
        (sm.Collection([sm.Categories(**omit), sm.Accuracy(**omit)]), "labels"),
        (nested(["window", "grouped", "jackknife"], sm.MRR(**omit)), "retrieval"),
        (nested(["window", "grouped"], sm.BLEU(**omit)), "text"),
        (nested(["window", "grouped", "jackknife"], sm.EntityF1(**omit)), "tags"),
        (nested(["grouped"], sm.ROCAUC(average="macro", **omit)), "class vectors"),
    ]


def fading_cases():
    omit = {"nan_policy": "omit"}
    both = sm.Collection([sm.ROCAUC(**omit), sm.ConfusionMatrix(threshold=0.5, **omit)])

    def fading(metric):
        return sm.Fading(metric, 7, keep=4)

    return [
        (fading(sm.R2(**omit)), "regression"),
        (fading(nested(["grouped", "jackknife"], both)), "binary scores"),
        (nested(["grouped", "jackknife"], fading(both)), "binary scores"),
        (nested(["jackknife"], fading(sm.Grouped(both))), "binary scores"),
        (fading(sm.MultiOutput(sm.Jaccard(**omit), average="samples")), "output labels"),
        (fading(sm.Elementwise(sm.F1(average="macro", **omit), ignore_index="ant")), "labels"),
        (fading(sm.NDCG(2, **omit)), "retrieval"),
        (fading(sm.BLEU(**omit)), "text"),
        (fading(sm.Jackknife(sm.Ratio(**omit), 3)), "fractions"),
        (fading(sm.Grouped(sm.Spearman(**omit))), "regression"),
    ]


MODELS = ["old", "new"]


def comparison_cases():
    omit = {"nan_policy": "omit"}
    both = sm.Collection([sm.ROCAUC(**omit), sm.F1(threshold=0.5, **omit)])

    def compared(metric):
        return sm.Comparison(metric, MODELS, buckets=3)

    return [
        (compared(sm.R2(**omit)), "regression"),
        (compared(sm.F1(average=None, **omit)), "labels"),
        (compared(sm.BLEU(**omit)), "text"),
        (sm.Grouped(compared(sm.LogProbPerplexity(**omit))), "log probabilities"),
        (compared(sm.NDCG(2, **omit)), "retrieval"),
        (compared(sm.EqualizedOdds(**omit)), "binary labels"),
        (nested(["window", "grouped"], compared(both)), "binary scores"),
        (sm.Fading(compared(both), 7, keep=4), "binary scores"),
    ]


def profile_cases():
    profile = sm.Profile(numeric=["x", "y"], categorical=["shop"])
    return [
        (profile, "features"),
        (sm.Profile(categorical=["x", "shop"]), "features"),
        (sm.Profile(numeric=["x"], max_bins=16), "features"),
        (nested(LAYERS, profile), "features"),
        (sm.Grouped(sm.Rolling(profile, 3)), "features"),
        (sm.Fading(profile, 7, keep=4), "features"),
    ]


def all_cases():
    plain = [*metric_cases(), *collection_cases()]
    wrapped = [*rolling_cases(), *nested_cases(), *shape_cases()]
    return [*plain, *wrapped, *fading_cases(), *comparison_cases(), *profile_cases()]


def classes_in(accumulator):
    return {type(layer) for layer in accumulator._layers()} - {SideBySide}


def keywords(accumulator):
    """Those that its update can take."""
    names = [getattr(layer, "_keyword", "") for layer in accumulator._layers()]
    rolls = any(isinstance(layer, sm.Rolling) for layer in accumulator._layers())
    return [name for name in names if name and not (name == "key" and rolls)]


def case_id(value):
    if isinstance(value, str):
        return value.replace(" ", "_")
    return "-".join(type(layer).__name__ for layer in value._layers())


def takes_weights(accumulator):
    return form_of(accumulator).takes_weights


NAMES = st.sampled_from(["ant", "bee", "çà", "猫"])
PROBABILITIES = st.floats(0, 1) | st.sampled_from([0.0, 0.5, 1.0, 1.0001])
MAGNITUDES = st.floats(1e-30, 1e30) | st.floats(-0.9, -0.1) | st.integers(1, 5)
SENTENCES = st.lists(st.sampled_from(["a", "b", "c.", "Dé", "\n"]), max_size=7).map(" ".join)
TAGS = st.lists(st.sampled_from(["O", "B-a", "I-a", "B-é", "I-é"]), min_size=3, max_size=3)
WEIGHTS = st.sampled_from([0, 1, 2]) | st.floats(1e-10, 1e6)

KEYS = {
    "group": [NAMES, st.integers(-1, 1), st.tuples(NAMES, st.booleans())],
    "time": [st.floats(-20, 50), st.integers(0, 60)],
    "key": [st.integers(-(2**63), 2**63 - 1), st.text(max_size=3)],
}

PAIRS = {
    "binary labels": (st.sampled_from([0, 1, True, 0.0]), st.sampled_from([0, 1, False, 1.0])),
    "labels": (NAMES, NAMES),
    "binary scores": (st.sampled_from([-1, 1]), PROBABILITIES),
    "class dicts": (NAMES, st.dictionaries(NAMES, PROBABILITIES, min_size=1)),
    "class vectors": (st.integers(0, 2), st.lists(PROBABILITIES, min_size=3, max_size=3)),
    "class logits": (st.integers(0, 2), st.lists(st.floats(-90, 90), min_size=3, max_size=3)),
    "output labels": (st.dictionaries(NAMES, st.booleans()), st.dictionaries(NAMES, st.booleans())),
    "output scores": (st.dictionaries(NAMES, st.booleans()), st.dictionaries(NAMES, PROBABILITIES)),
    "clustering": (NAMES, st.sampled_from([-5, 0, 7, 2**63, 2**64 - 1])),
    "values": (None, MAGNITUDES),
    "categories": (None, NAMES),
    "features": (
        None,
        st.fixed_dictionaries(
            {"x": MAGNITUDES | st.none()},
            optional={"y": st.floats(), "shop": NAMES | st.integers(0, 2) | st.none()},
        ),
    ),
    "regression": (MAGNITUDES, MAGNITUDES),
    "unit scores": (None, st.floats(0, 1)),
    "fractions": (None, st.tuples(MAGNITUDES, MAGNITUDES)),
    "log probabilities": (None, st.floats(-30, 0) | st.lists(st.floats(-30, 0), max_size=4)),
    "outcomes": (None, st.lists(st.booleans(), min_size=2, max_size=5)),
    "masks": (
        st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=2), min_size=2, max_size=2),
    )
    * 2,
    "scaled values": (st.tuples(MAGNITUDES, st.floats(0.1, 9)), MAGNITUDES),
    "intervals": (MAGNITUDES, st.tuples(MAGNITUDES, MAGNITUDES).map(sorted)),
    "text": (SENTENCES, SENTENCES),
    "tags": (TAGS, TAGS),
    "retrieval": (
        st.dictionaries(NAMES, st.integers(-1, 3)) | st.sets(NAMES),
        st.dictionaries(NAMES, PROBABILITIES) | st.lists(NAMES, unique=True),
    ),
}


@st.composite
def batches(draw, accumulator, kind):
    """Arguments for one `update`, with a missing value now and then."""
    columns = dict(zip(("y_true", "y_pred"), PAIRS[kind], strict=True))
    if form_of(accumulator).takes_values:
        del columns["y_true"]
    if models := getattr(form_of(accumulator), "models", None):
        columns["y_pred"] = st.fixed_dictionaries(dict.fromkeys(models, columns["y_pred"]))
    if takes_weights(accumulator) and draw(st.booleans()):
        columns["sample_weight"] = WEIGHTS
    for keyword in keywords(accumulator):
        if keyword != "key" or draw(st.booleans()):
            columns[keyword] = draw(st.sampled_from(KEYS[keyword]))
    size = draw(st.integers(1, 14))
    batch = {
        name: draw(st.lists(values, min_size=size, max_size=size))
        for name, values in columns.items()
    }
    if size > 2 and draw(st.booleans()):
        batch[draw(st.sampled_from(sorted(batch.keys() - {"key"})))][1] = None
        if batch.get("sample_weight", [0, 0])[1] is None:
            batch["sample_weight"][1] = float("nan")  # For one row, None means no weight.
    return batch

"""Streaming evaluation metrics that give the same bits however the data was split."""

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.loading import from_bytes, load, load_metadata
from streammetrics.core.metric import Metric
from streammetrics.decisions.drift import Drift, drift, drifts
from streammetrics.decisions.estimate import EstimatedValue, estimate
from streammetrics.decisions.segments import Segments, worse_segments
from streammetrics.errors import (
    InputError,
    InputWarning,
    IntervalWarning,
    LimitError,
    MergeError,
    MissingExtraError,
    NoIntervalError,
    ResolutionWarning,
    SettingError,
    StateError,
    StreamMetricsError,
    StreamMetricsWarning,
    WeightWarning,
)
from streammetrics.metrics.answers import ExactMatch, TokenF1
from streammetrics.metrics.classification import (
    F1,
    MCC,
    Accuracy,
    BalancedAccuracy,
    CohenKappa,
    FalseNegativeRate,
    FalsePositiveRate,
    FBeta,
    GeometricMean,
    Jaccard,
    NegativePredictiveValue,
    Precision,
    Recall,
    Specificity,
)
from streammetrics.metrics.clustering import (
    AdjustedMutualInfo,
    AdjustedRand,
    BCubed,
    Completeness,
    FowlkesMallows,
    Homogeneity,
    MutualInfo,
    NormalizedMutualInfo,
    PairCounts,
    PairJaccard,
    Purity,
    Rand,
    VMeasure,
)
from streammetrics.metrics.confusion import ConfusionMetric
from streammetrics.metrics.contingency import Pairs
from streammetrics.metrics.curves import PRCurve, PRPoints, ROCCurve, ROCPoints
from streammetrics.metrics.custom import MeanMetric
from streammetrics.metrics.differences import Difference
from streammetrics.metrics.entities import EntityF1, EntityScores
from streammetrics.metrics.operating_points import (
    BestFBeta,
    PrecisionAtRecall,
    RecallAtFPR,
    RecallAtPrecision,
)
from streammetrics.metrics.probability import (
    Brier,
    CalibrationError,
    LogLoss,
    MulticlassBrier,
    Perplexity,
    TopKAccuracy,
)
from streammetrics.metrics.quantiles import ErrorQuantile
from streammetrics.metrics.ranking import (
    ROCAUC,
    AveragePrecision,
    DefectivePairs,
    Gini,
    KolmogorovSmirnov,
)
from streammetrics.metrics.regression import (
    MAE,
    MAPE,
    MSE,
    R2,
    RMSE,
    RMSLE,
    SMAPE,
    WAPE,
    AdjustedR2,
    ExplainedVariance,
    MeanError,
    Pearson,
    PinballLoss,
)
from streammetrics.metrics.reports import (
    ClassificationReport,
    ConfusionMatrix,
    ConfusionTable,
    Outcomes,
    Report,
    ReportRow,
)
from streammetrics.metrics.retrieval import (
    MRR,
    NDCG,
    HitRate,
    MeanAveragePrecision,
    PrecisionAtK,
    QueryAUC,
    RecallAtK,
)
from streammetrics.metrics.rouge import RougeDetails, RougeL, RougeLsum, RougeN, RougeS
from streammetrics.metrics.text import CharErrorRate, WordErrorRate
from streammetrics.metrics.translation import BLEU, TER, BLEUDetails, ChrF
from streammetrics.metrics.values import Categories, Distribution, DistributionSummary, Mean
from streammetrics.monitoring.join import Dropped, JoinCounts, JoinDetails
from streammetrics.monitoring.monitor import Monitor
from streammetrics.reports import to_html
from streammetrics.states.computed.edit_counts import Edits
from streammetrics.tables.evaluation import evaluate
from streammetrics.wrappers.collection import Collection
from streammetrics.wrappers.comparison import Comparison
from streammetrics.wrappers.elementwise import Elementwise
from streammetrics.wrappers.fading import Fading
from streammetrics.wrappers.fairness import (
    DemographicParity,
    EqualizedOdds,
    EqualOpportunity,
    GroupRates,
)
from streammetrics.wrappers.grouped import Grouped
from streammetrics.wrappers.jackknife import Jackknife
from streammetrics.wrappers.multi_output import MultiOutput, SubsetAccuracy
from streammetrics.wrappers.rolling import Rolling
from streammetrics.wrappers.time_window import TimeWindow

__version__ = "0.1.0"

__all__ = [
    "BLEU",
    "F1",
    "MAE",
    "MAPE",
    "MCC",
    "MRR",
    "MSE",
    "NDCG",
    "R2",
    "RMSE",
    "RMSLE",
    "ROCAUC",
    "SMAPE",
    "TER",
    "WAPE",
    "Accumulator",
    "Accuracy",
    "AdjustedMutualInfo",
    "AdjustedR2",
    "AdjustedRand",
    "AveragePrecision",
    "BCubed",
    "BLEUDetails",
    "BalancedAccuracy",
    "BestFBeta",
    "Brier",
    "CalibrationError",
    "Categories",
    "CharErrorRate",
    "ChrF",
    "ClassificationReport",
    "CohenKappa",
    "Collection",
    "Comparison",
    "Completeness",
    "ConfusionMatrix",
    "ConfusionMetric",
    "ConfusionTable",
    "DefectivePairs",
    "DemographicParity",
    "Difference",
    "Distribution",
    "DistributionSummary",
    "Drift",
    "Dropped",
    "Edits",
    "Elementwise",
    "EntityF1",
    "EntityScores",
    "EqualOpportunity",
    "EqualizedOdds",
    "ErrorQuantile",
    "EstimatedValue",
    "ExactMatch",
    "ExplainedVariance",
    "FBeta",
    "Fading",
    "FalseNegativeRate",
    "FalsePositiveRate",
    "FowlkesMallows",
    "GeometricMean",
    "Gini",
    "GroupRates",
    "Grouped",
    "HitRate",
    "Homogeneity",
    "InputError",
    "InputWarning",
    "IntervalWarning",
    "Jaccard",
    "Jackknife",
    "JoinCounts",
    "JoinDetails",
    "KolmogorovSmirnov",
    "LimitError",
    "LogLoss",
    "Mean",
    "MeanAveragePrecision",
    "MeanError",
    "MeanMetric",
    "MergeError",
    "Metric",
    "MissingExtraError",
    "Monitor",
    "MultiOutput",
    "MulticlassBrier",
    "MutualInfo",
    "NegativePredictiveValue",
    "NoIntervalError",
    "NormalizedMutualInfo",
    "Outcomes",
    "PRCurve",
    "PRPoints",
    "PairCounts",
    "PairJaccard",
    "Pairs",
    "Pearson",
    "Perplexity",
    "PinballLoss",
    "Precision",
    "PrecisionAtK",
    "PrecisionAtRecall",
    "Purity",
    "QueryAUC",
    "ROCCurve",
    "ROCPoints",
    "Rand",
    "Recall",
    "RecallAtFPR",
    "RecallAtK",
    "RecallAtPrecision",
    "Report",
    "ReportRow",
    "ResolutionWarning",
    "Rolling",
    "RougeDetails",
    "RougeL",
    "RougeLsum",
    "RougeN",
    "RougeS",
    "Segments",
    "SettingError",
    "Specificity",
    "StateError",
    "StreamMetricsError",
    "StreamMetricsWarning",
    "SubsetAccuracy",
    "TimeWindow",
    "TokenF1",
    "TopKAccuracy",
    "VMeasure",
    "WeightWarning",
    "WordErrorRate",
    "drift",
    "drifts",
    "estimate",
    "evaluate",
    "from_bytes",
    "load",
    "load_metadata",
    "merge",
    "to_html",
    "worse_segments",
]

from . import errors as errors
from .core.accumulator import Accumulator, merge
from .core.loading import from_bytes, load, load_metadata
from .core.metric import Metric
from .decisions.drift import Drift, drift, drifts
from .decisions.estimate import EstimatedValue, estimate
from .decisions.explain import explain
from .decisions.explanation import Explanation
from .decisions.mix import Contribution
from .decisions.segments import Segments, worse_segments
from .errors import (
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
from .history.history import History
from .metrics.answers import ExactMatch, TokenF1
from .metrics.classification import (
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
from .metrics.clustering import (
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
from .metrics.confusion import ConfusionMetric
from .metrics.contingency import Pairs
from .metrics.curves import PRCurve, PRPoints, ROCCurve, ROCPoints
from .metrics.custom import MeanMetric, SumMetric
from .metrics.differences import Difference
from .metrics.entities import EntityF1, EntityScores
from .metrics.forecasts import (
    MASE,
    IntervalCoverage,
    IntervalScore,
    QuantileLoss,
    TweedieDeviance,
)
from .metrics.language_models import LogProbPerplexity, PassAtK
from .metrics.operating_points import (
    BestFBeta,
    PrecisionAtRecall,
    RecallAtFPR,
    RecallAtPrecision,
)
from .metrics.probability import (
    Brier,
    CalibrationError,
    LogLoss,
    MulticlassBrier,
    Perplexity,
    TopKAccuracy,
)
from .metrics.quantiles import ErrorQuantile
from .metrics.ranking import (
    ROCAUC,
    AveragePrecision,
    DefectivePairs,
    Gini,
    KolmogorovSmirnov,
)
from .metrics.regression import (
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
from .metrics.reports import (
    ClassificationReport,
    ConfusionMatrix,
    ConfusionTable,
    Outcomes,
    Report,
    ReportRow,
)
from .metrics.retrieval import (
    MRR,
    NDCG,
    HitRate,
    MeanAveragePrecision,
    PrecisionAtK,
    QueryAUC,
    RecallAtK,
)
from .metrics.rouge import RougeDetails, RougeL, RougeLsum, RougeN, RougeS
from .metrics.scores import MeanScore, Ratio
from .metrics.segmentation import Dice
from .metrics.spearman import Spearman
from .metrics.text import CharErrorRate, WordErrorRate
from .metrics.translation import BLEU, TER, BLEUDetails, ChrF
from .metrics.values import Categories, Distribution, DistributionSummary, Mean
from .monitoring.join import Corrections, Dropped, JoinCounts, JoinDetails
from .monitoring.monitor import Monitor
from .reports import to_html
from .states.computed.edit_counts import Edits
from .tables.evaluation import compare, evaluate
from .wrappers.collection import Collection
from .wrappers.comparison import Comparison
from .wrappers.elementwise import Elementwise
from .wrappers.fading import Fading
from .wrappers.fairness import (
    DemographicParity,
    EqualizedOdds,
    EqualOpportunity,
    GroupRates,
)
from .wrappers.grouped import Grouped
from .wrappers.jackknife import Jackknife
from .wrappers.multi_output import MultiOutput, SubsetAccuracy
from .wrappers.profile import Profile
from .wrappers.rolling import Rolling
from .wrappers.time_window import TimeWindow

__version__: str

__all__ = [
    "BLEU",
    "F1",
    "MAE",
    "MAPE",
    "MASE",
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
    "Contribution",
    "Corrections",
    "DefectivePairs",
    "DemographicParity",
    "Dice",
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
    "Explanation",
    "FBeta",
    "Fading",
    "FalseNegativeRate",
    "FalsePositiveRate",
    "FowlkesMallows",
    "GeometricMean",
    "Gini",
    "GroupRates",
    "Grouped",
    "History",
    "HitRate",
    "Homogeneity",
    "InputError",
    "InputWarning",
    "IntervalCoverage",
    "IntervalScore",
    "IntervalWarning",
    "Jaccard",
    "Jackknife",
    "JoinCounts",
    "JoinDetails",
    "KolmogorovSmirnov",
    "LimitError",
    "LogLoss",
    "LogProbPerplexity",
    "Mean",
    "MeanAveragePrecision",
    "MeanError",
    "MeanMetric",
    "MeanScore",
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
    "PassAtK",
    "Pearson",
    "Perplexity",
    "PinballLoss",
    "Precision",
    "PrecisionAtK",
    "PrecisionAtRecall",
    "Profile",
    "Purity",
    "QuantileLoss",
    "QueryAUC",
    "ROCCurve",
    "ROCPoints",
    "Rand",
    "Ratio",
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
    "Spearman",
    "Specificity",
    "StateError",
    "StreamMetricsError",
    "StreamMetricsWarning",
    "SubsetAccuracy",
    "SumMetric",
    "TimeWindow",
    "TokenF1",
    "TopKAccuracy",
    "TweedieDeviance",
    "VMeasure",
    "WeightWarning",
    "WordErrorRate",
    "compare",
    "drift",
    "drifts",
    "estimate",
    "evaluate",
    "explain",
    "from_bytes",
    "load",
    "load_metadata",
    "merge",
    "to_html",
    "worse_segments",
]

from .adapter import to_torchmetrics
from .ranks import all_merge
from .sampler import EvaluationSampler

__all__ = ["EvaluationSampler", "all_merge", "to_torchmetrics"]

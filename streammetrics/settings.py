"""Declaring the settings of your own metric, with checks that also give each one spelling.

>>> from streammetrics import SumMetric
>>> class Top(SumMetric):
...     k: int = setting(whole(1), default=5, kw_only=False)
"""

from streammetrics.core.checks import flag, number, one_of, optional, whole
from streammetrics.core.settings import setting
from streammetrics.values.scalars import UnusableValueError

__all__ = ["UnusableValueError", "flag", "number", "one_of", "optional", "setting", "whole"]

"""A case is a mistake, the advice that it draws, that advice followed, and the right value."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest

import streammetrics as sm


class Case(NamedTuple):
    advice: str
    mistaken: Callable[[], Any]
    followed: Callable[[], Any]
    expected: Any

    def follow(self):
        """The value after the advice. Warnings are errors, so none may remain."""
        with pytest.raises(
            (sm.StreamMetricsError, sm.StreamMetricsWarning), match=re.escape(self.advice)
        ):
            self.mistaken()
        return self.followed()


def on(metric, *rows, **keys):
    return lambda: metric.empty().update(*rows, **keys).result()


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.advice[:50])

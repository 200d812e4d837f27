"""Merging across the ranks of `torch.distributed`."""

from typing import Any, TypeVar

from streammetrics.core.accumulator import Accumulator, merge

__all__ = ["all_merge"]

A = TypeVar("A", bound=Accumulator)


def all_merge(metric: A, group: Any = None) -> A:
    """The merge of every rank's `metric`, as a new accumulator on each. Every rank must call it.

    The local one is left alone, so calling this again counts nothing twice. Outside a process
    group, it is a copy.
    """
    from torch import distributed

    if not (distributed.is_available() and distributed.is_initialized()):
        return metric.copy()
    gathered: list[Any] = [None] * distributed.get_world_size(group)
    distributed.all_gather_object(gathered, metric, group=group)
    merged: A = merge(gathered)
    return merged

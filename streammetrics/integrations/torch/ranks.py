"""Merging across the ranks of `torch.distributed`."""

from collections.abc import Mapping
from typing import Any, TypeVar, overload

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.errors import MergeError

A = TypeVar("A", bound=Accumulator)
Name = TypeVar("Name")


@overload
def all_merge(metric: A, group: Any = None) -> A: ...
@overload
def all_merge(metric: Mapping[Name, A], group: Any = None) -> dict[Name, A]: ...
def all_merge(metric: Any, group: Any = None) -> Any:
    """The merge of every rank's `metric`, as a new accumulator on each. Every rank must call it.

    A dict of accumulators is merged name by name, in one exchange. The local ones are left alone,
    so calling this again counts nothing twice. Outside a process group, the result is a copy.
    """
    if not isinstance(metric, Mapping):
        return merge(_from_all_ranks(metric, group))
    gathered = _from_all_ranks(dict(metric), group)
    for rank, theirs in enumerate(gathered):
        if not isinstance(theirs, dict) or theirs.keys() != gathered[0].keys():
            raise MergeError(
                f"Rank {rank} has other names than rank 0. Pass the same on every rank."
            )
    return {name: merge(theirs[name] for theirs in gathered) for name in metric}


def rank_and_count(group: Any = None) -> tuple[int, int]:
    """This process's rank, and the number of ranks. Outside a process group, 0 and 1."""
    from torch import distributed

    if not (distributed.is_available() and distributed.is_initialized()):
        return 0, 1
    return distributed.get_rank(group), distributed.get_world_size(group)


def _from_all_ranks(local: Any, group: Any) -> list[Any]:
    from torch import distributed

    if (ranks := rank_and_count(group)[1]) == 1:
        return [local]
    gathered: list[Any] = [None] * ranks
    distributed.all_gather_object(gathered, local, group=group)
    return gathered

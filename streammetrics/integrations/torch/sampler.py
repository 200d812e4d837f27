"""Sharing a data set's rows among ranks, each row once."""

from collections.abc import Iterator, Sized
from typing import Any

from torch.utils.data import DistributedSampler

from streammetrics.integrations.torch.ranks import rank_and_count


class EvaluationSampler(DistributedSampler):  # type: ignore[misc]
    """Gives each rank its rows in order, without the repeats that pad a `DistributedSampler`.

    Ranks may then differ by a batch, so use it where no step waits for the others: to evaluate,
    and not to train. It can be made before the process group, and Lightning keeps it in place.
    """

    def __init__(self, dataset: Sized, group: Any = None) -> None:
        super().__init__(dataset, num_replicas=1, rank=0, shuffle=False)
        self.group = group

    def __iter__(self) -> Iterator[int]:
        return iter(self._rows())

    def __len__(self) -> int:
        return len(self._rows())

    def _rows(self) -> range:
        rank, ranks = rank_and_count(self.group)
        return range(rank, len(self.dataset), ranks)

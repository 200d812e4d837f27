"""Score a share of the rows on each of two gloo ranks, and merge on both."""

import os
import sys
import tempfile
from pathlib import Path

import torch
from simulated import METRICS, orders
from torch import distributed, multiprocessing
from torch.utils.data import DataLoader, TensorDataset

from streammetrics.integrations.torch import EvaluationSampler, all_merge

RANKS = 2


def work(rank: int, rendezvous: str) -> None:
    distributed.init_process_group("gloo", rendezvous, rank=rank, world_size=RANKS)
    frame = orders()
    truth, scores = torch.tensor(frame.fraud.to_numpy()), torch.tensor(frame.score.to_numpy())
    local = METRICS.empty()
    rows = TensorDataset(truth, scores)
    # Not DistributedSampler, which pads the ranks with repeated rows.
    for batch in DataLoader(rows, batch_size=256, sampler=EvaluationSampler(rows)):
        local.update(*batch)
    merged = all_merge(local)
    if rank == 0:
        print(merged.result())
        print("Equal to a single pass:", merged == METRICS.empty().update(truth, scores))
    distributed.destroy_process_group()


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(work, (Path(folder, "rendezvous").as_uri(),), nprocs=RANKS)

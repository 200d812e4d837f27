"""An accumulator as a `torchmetrics.Metric`."""

import traceback
from typing import Any

import msgspec
import torch

from streammetrics.core.accumulator import Accumulator, merge
from streammetrics.core.loading import from_bytes
from streammetrics.core.settings import checked
from streammetrics.errors import InputWarning, warn
from streammetrics.extras import import_extra
from streammetrics.integrations.torch.ranks import all_merge, rank_and_count
from streammetrics.tree.templated import template

_Metric: Any = import_extra("torchmetrics", "torch").Metric


def to_torchmetrics(metric: Accumulator, *, process_group: Any = None) -> "TorchMetric":
    """A real `torchmetrics.Metric` with the settings of an empty accumulator.

    It takes `(preds, target)`, and any of the accumulator's keywords, such as `sample_weight=`.
    `compute()` merges the ranks exactly, and gives float64 tensors shaped as the result. Its rows
    are in `state_dict()`, and its `accumulator` has those of this rank.
    """
    return TorchMetric(checked("metric", metric, template), process_group)


class TorchMetric(_Metric):  # type: ignore[misc]
    is_differentiable = False
    full_state_update = False

    def __init__(self, accumulator: Accumulator, process_group: Any) -> None:
        super().__init__(process_group=process_group, compute_with_cache=False)
        self._hold(accumulator)

    @property
    def higher_is_better(self) -> bool | None:
        return self.accumulator.higher_is_better

    def update(self, preds: Any, target: Any = ..., **keywords: Any) -> None:
        self.accumulator.update(target, preds, **keywords)
        self._is_logged = False

    def forward(self, preds: Any, target: Any = ..., **keywords: Any) -> Any:
        """Add a batch, and return the result of that batch alone."""
        self.update(preds, target, **keywords)
        batch = self.accumulator.empty().update(target, preds, **keywords)
        self._forward_cache = _as_tensors(batch.result())
        return self._forward_cache

    def compute(self) -> Any:
        if _is_called_by_lightning():
            self._is_logged = True
            if self._loaded_rows:
                warn(
                    InputWarning(
                        f"This epoch's {self.accumulator.name} includes {self._loaded_rows:,} rows "
                        "from a checkpoint. If that was saved after an epoch's last step, call "
                        "the metric's reset() in on_train_start."
                    )
                )
        return _as_tensors(all_merge(self.accumulator, self.process_group).result())

    def reset(self) -> None:
        super().reset()
        self._hold(self.accumulator.reset())

    def merge_state(self, incoming_state: "TorchMetric") -> None:
        self._hold(merge([self.accumulator, incoming_state.accumulator]))

    def get_extra_state(self) -> Any:
        """As a tensor, since `torch.load` refuses other objects.

        Lightning saves after it logs an epoch and before it resets, so those rows are left out.
        """
        saved = self.accumulator.empty() if self._is_logged else self.accumulator
        state = *rank_and_count(self.process_group), saved.to_bytes()
        return torch.frombuffer(bytearray(msgspec.msgpack.encode(state)), dtype=torch.uint8)

    def set_extra_state(self, state: Any) -> None:
        """Every rank may load the same checkpoint, so only the one that saved it takes its rows."""
        saved_by, savers, data = msgspec.msgpack.decode(state.cpu().numpy().tobytes())
        saved = self.accumulator.empty().merge(from_bytes(data))  # which checks the settings
        rank, ranks = rank_and_count(self.process_group)
        is_mine = rank == saved_by % ranks
        if saved.count and savers > 1 and (savers != ranks or not is_mine):
            warn(
                InputWarning(
                    f"This checkpoint has only the rows of rank {saved_by} of {savers}, so "
                    f"{saved.name} lacks the others' until its next reset(). Save between epochs, "
                    "or let each rank save and load its own."
                )
            )
        self._hold(saved if is_mine else saved.empty())
        self._loaded_rows = self.accumulator.count

    def _hold(self, accumulator: Accumulator) -> None:
        self.accumulator, self._is_logged, self._loaded_rows = accumulator, False, 0
        self._update_count = int(accumulator.count > 0)

    def __repr__(self) -> str:
        return f"to_torchmetrics({self.accumulator!r})"


def _is_called_by_lightning() -> bool:
    """Lightning tells a metric nothing else about the end of an epoch."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    packages = (module.partition(".")[0] for module in modules)
    caller = next((own for own in packages if own not in ("streammetrics", "torchmetrics")), None)
    return caller in ("lightning", "pytorch_lightning")


def _as_tensors(result: Any) -> Any:
    if isinstance(result, dict):
        return {key: _as_tensors(value) for key, value in result.items()}
    return torch.tensor(result, dtype=torch.float64) if isinstance(result, float) else result

"""A sink for Structured Streaming, which counts each batch once."""

import hashlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.files import FilePath
from streammetrics.core.loading import from_bytes, read_file, restore
from streammetrics.errors import (
    InputError,
    InputWarning,
    MergeError,
    Remedy,
    SettingError,
    StateError,
)
from streammetrics.integrations.spark.scoring import score, spark_request
from streammetrics.states.stored import parse

_BATCH_ID = "spark_batch_id"
_FIRST_BATCH = "spark_first_batch"  # the digest of batch 0's state, while that is the last batch
_BEFORE = "spark_before_batch"  # the last batch's id, and the state without that batch


class StreamSink:
    """A function for `writeStream.foreachBatch` that adds each batch to the state file at `path`.

    The keywords are those of `evaluate`. The file holds the last batch's id too, and is replaced
    atomically. A batch that Spark replays takes the place of its first run, so it counts once.
    Read the file with `streammetrics.load`.
    """

    # Only the file changes: Spark Connect calls a copy of this object, on the server.

    def __init__(
        self,
        path: FilePath,
        metric: Accumulator,
        *,
        y_true: Any = None,
        y_pred: Any,
        **columns: Any,
    ) -> None:
        if re.match(r"\w{2,}:/", os.fspath(path)):
            raise SettingError(f"path is {path}, but it must be on a local or mounted disk.")
        self.path = Path(path)
        self._request = spark_request(metric, y_true=y_true, y_pred=y_pred, **columns)
        if "query" in self._request.arguments:
            raise SettingError(
                "query gathers rows, but a stream can split a query between batches. Give each "
                'query one row of lists, as collect_list does, and the metric lists="scores".'
            )

    def __call__(self, batch: Any, batch_id: int) -> None:
        total, metadata = self._load()
        last_id: int | None = parse(metadata.get(_BATCH_ID), int | None)
        self._check_order(batch_id, last_id)
        # A replayed batch is scored too: a join or an aggregation saves its state only when read.
        added = self._score(batch, batch_id)
        if batch_id == last_id == 0:
            self._check_first_batch(added, metadata.get(_FIRST_BATCH))
            return
        before = self._before(batch_id, metadata) if batch_id == last_id else total
        if before is not None:
            mark: dict[str, Any] = {_BEFORE: (batch_id, before.to_bytes())}
            mark = mark if batch_id else {_FIRST_BATCH: _digest(added)}
            self._save(before.merge(added), _added_by_user(metadata) | mark | {_BATCH_ID: batch_id})

    def reset(self) -> None:
        """Empty the file, and count from whichever batch comes next. Stop the query first."""
        self._save(self._request.template, {})

    def forget_batch_id(self) -> None:
        """Keep the file's rows, and add whichever batch comes next. Stop the query first."""
        total, metadata = self._load()
        self._save(total, _added_by_user(metadata))

    def _before(self, batch_id: int, metadata: dict[str, Any]) -> Accumulator | None:
        """After a checkpoint is restored one batch back, the same id comes with other rows."""
        saved_id, state = parse(metadata.get(_BEFORE, (-1, b"")), tuple[int, bytes])
        if saved_id == batch_id:
            before: Accumulator = from_bytes(state)
            return before
        warnings.warn(
            f"Batch {batch_id} came again, and {self.path} keeps its first run, since an earlier "
            "release wrote it. If Spark's checkpoint was restored, new rows in it are left out.",
            InputWarning,
            stacklevel=3,
        )
        return None

    def _load(self) -> tuple[Accumulator, dict[str, Any]]:
        total = self._request.template.empty()
        try:
            contents = read_file(self.path)
            return total.merge(restore(contents.document)), contents.metadata
        except FileNotFoundError:
            return total, {}
        except StateError as error:
            raise error.reworded(f"{self.path}: {error}") from None
        except MergeError as error:
            difference = str(error).removesuffix(Remedy.SAME_SETTINGS).rstrip()
            raise MergeError(
                f"{self.path} holds another metric than the sink's. {difference} Go back to that "
                "metric, or give the sink another path and call its reset() once."
            ) from None

    def _save(self, total: Accumulator, metadata: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        total.save(self.path, metadata=metadata)

    def _score(self, batch: Any, batch_id: int) -> Any:
        try:
            return score(batch, self._request)
        except InputError as error:
            problem = str(error)
            if self.path.exists():  # Another nan_policy would be another metric than the file's.
                problem = problem.replace(f" {Remedy.OMIT_MISSING}", "")
            raise InputError(
                f"Batch {batch_id} was not counted: {problem} Spark sends it again at a restart, "
                "so first correct the query, or filter such rows out in it."
            ) from None

    def _check_order(self, batch_id: int, last_id: int | None) -> None:
        if last_id is None:
            if batch_id > 0 and not self.path.exists():
                raise StateError(
                    f"Spark is at batch {batch_id}, but {self.path}, which should hold the earlier "
                    "ones, is missing. Restore it, or use a new checkpoint to read the source "
                    "again, or call the sink's reset() once to count from here."
                )
        elif batch_id < last_id:
            raise self._other_checkpoint(f"Spark is back at batch {batch_id}", last_id)
        elif batch_id > last_id + 1:
            raise StateError(
                f"Spark is at batch {batch_id}, but {self.path} ends at batch {last_id}, so it "
                "lacks rows. Restore the latest file, and call the sink for every batch, even an "
                "empty one. To go on without those rows, call its forget_batch_id() once."
            )

    def _check_first_batch(self, added: Accumulator, saved_digest: object) -> None:
        """A replay and a new checkpoint both repeat batch 0, and only the rows tell them apart."""
        if _digest(added) != saved_digest:
            raise self._other_checkpoint("Spark sent a batch 0 with other rows", 0)
        if added.count:
            warnings.warn(
                f"Batch 0 came again and scored the same, so {self.path} counts it once. If these "
                "are new rows from a new checkpoint, they are left out.",
                InputWarning,
                stacklevel=3,
            )

    def _other_checkpoint(self, event: str, last_id: int) -> StateError:
        return StateError(
            f"{event}, but {self.path} ends at batch {last_id}: the checkpoint is new, or another "
            "query's. Restore the checkpoint, or give the sink another path. To keep this path, "
            "call the sink's reset() once if the source is read again from its start, or its "
            "forget_batch_id() if only new rows will come."
        )


def _added_by_user(metadata: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in metadata.items() if k not in (_BATCH_ID, _FIRST_BATCH, _BEFORE)}


def _digest(accumulator: Accumulator) -> str:
    return hashlib.sha256(accumulator.to_bytes()).hexdigest()

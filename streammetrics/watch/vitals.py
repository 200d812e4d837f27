"""Whether a watcher is doing its work. Times are epoch seconds."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path

_LONGEST_PAUSE = 60


@dataclass
class Vitals:
    folder: Path
    read_at: float  # when it last looked for lines
    losses: dict[str, int]  # since the state's first line
    saved_at: float | None = None  # when the checkpoint was last up to date
    save_error: str | None = None
    last_label: float | None = None  # in this run
    grown_at: dict[str, float] = field(default_factory=dict)  # in this run, by loss

    def note_losses(self, losses: dict[str, int]) -> None:
        grown = [name for name, count in losses.items() if count > self.losses[name]]
        self.losses, self.grown_at = losses, self.grown_at | dict.fromkeys(grown, time.time())

    def note_label(self, time: float) -> None:
        self.last_label = max(time, -math.inf if self.last_label is None else self.last_label)

    def faults(self) -> list[str]:
        """A service that logs nothing is no fault, since a restart would not cure it."""
        is_stuck = time.time() - self.read_at > _LONGEST_PAUSE
        return [
            *[f"No lines are read, since {self.folder} is gone."] * (not self.folder.is_dir()),
            *["The logs have not been read for over a minute."] * is_stuck,
            *([f"The watcher {self.save_error}"] if self.save_error else []),
        ]

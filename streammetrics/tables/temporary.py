"""Copies on disk, for streams that must be read twice or out of order."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streammetrics.errors import LimitError

LARGEST_COPY = 16 * 2**30


@contextmanager
def temporary_copy(stream: Any, name: str, shown_as: object) -> Iterator[Path]:
    """A file called `name` with the rest of the stream, which may be endless."""
    with tempfile.TemporaryDirectory(prefix="streammetrics-") as folder:
        copy, limit = Path(folder, name), min(LARGEST_COPY, shutil.disk_usage(folder).free // 2)
        with copy.open("wb") as target:
            while block := stream.read(2**20):
                if target.tell() + len(block) > limit:
                    raise LimitError(
                        f"{shown_as} needs a temporary copy of over {limit:,} bytes. The limit is "
                        f"{LARGEST_COPY // 2**30} GiB, or half of the free space under TMPDIR. "
                        "Save it as an uncompressed file, and name that."
                    )
                target.write(block)
        yield copy

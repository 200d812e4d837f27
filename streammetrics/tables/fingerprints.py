"""Telling files by their content, however they are named or compressed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.content import BLOCK_SIZE, naming_errors, opened


def fingerprint(*paths: Path) -> str:
    together = hashlib.sha256()
    for path in paths:
        with naming_errors(path), opened(path) as (_, stream):
            content = hashlib.sha256()
            for block in iter(partial(stream.read, BLOCK_SIZE), b""):
                content.update(block)
        together.update(content.digest())
    return together.hexdigest()


def warn_of_copies(paths: Iterable[Path], findings: Findings, how_to_allow: str) -> None:
    if copies := _find_copies(paths):
        findings.warn(
            "copies",
            f"{copies[0]} and {copies[1]} have the same content, which is counted twice. Leave one "
            f"out or, if both should count, {how_to_allow}.",
        )


def _find_copies(paths: Iterable[Path]) -> tuple[Path, Path] | None:
    """Two files with the same content. Only files that start alike are read to the end."""
    by_start = defaultdict(list)
    for path in paths:
        with opened(path) as (_, stream):
            by_start[hashlib.sha256(stream.read(2**16)).digest()].append(path)
    for alike in by_start.values():
        seen: dict[str, Path] = {}
        for path in alike if len(alike) > 1 else ():
            if (content := fingerprint(path)) in seen:
                return seen[content], path
            seen[content] = path
    return None

"""Telling files by their content, however they are named or compressed.

A partition adds columns to a file, so equal files in different partitions are different tables.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial

from streammetrics.tables.findings import Findings
from streammetrics.tables.formats.content import BLOCK_SIZE, Readable, naming_errors, opened
from streammetrics.tables.listing import DataFile
from streammetrics.tables.table_logs import warn_of_logged_tables


def fingerprint(*paths: Readable) -> str:
    together = hashlib.sha256()
    for path in paths:
        with naming_errors(path), opened(path) as (_, stream):
            content = hashlib.sha256()
            for block in iter(partial(stream.read, BLOCK_SIZE), b""):
                content.update(block)
        together.update(content.digest())
    return together.hexdigest()


def table_fingerprint(file: DataFile) -> str:
    return _within_partition(fingerprint(file), file)


def start_fingerprint(file: DataFile) -> str:
    """Cheap for a file of any size, and the same for files that start alike."""
    with naming_errors(file), opened(file) as (_, stream):
        return _within_partition(hashlib.sha256(stream.read(2**16)).hexdigest(), file)


def warn_of_copies(files: list[DataFile], findings: Findings, how_to_allow: str) -> None:
    """Only files that share a partition are opened, and read to the end if they start alike."""
    warn_of_logged_tables([file.location for file in files], findings, how_to_allow)
    for neighbours in _alike(files, lambda file: file.partition):
        for suspects in _alike(neighbours, start_fingerprint):
            for copies in _alike(suspects, fingerprint):
                findings.warn(
                    "copies",
                    f"{copies[0]} and {copies[1]} have the same content, which is counted twice. "
                    f"Leave one out or, if both should count, {how_to_allow}.",
                )
                return


def _alike(files: list[DataFile], key: Callable[[DataFile], Hashable]) -> list[list[DataFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return [group for group in groups.values() if len(group) > 1]


def _within_partition(digest: str, file: DataFile) -> str:
    if not file.partition:
        return digest
    return hashlib.sha256(json.dumps([digest, file.partition]).encode()).hexdigest()

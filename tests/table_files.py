"""A fixture for the tests that read files."""

import gzip

import pytest


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write

import time
from functools import partial

import pytest

from streammetrics.tables.jobs import share


def in_worker(folder, numbers):
    for number in numbers:
        (folder / "started").touch()
        raise ValueError(number)


def after_the_worker(folder, numbers):
    first = next(numbers)
    while not (folder / "started").exists():
        time.sleep(0.01)
    raise ValueError(first)


def test_the_earliest_task_gives_the_error_though_it_fails_last(tmp_path):
    with pytest.raises(ValueError, match=r"^0$"):
        share(partial(in_worker, tmp_path), 5, 2, partial(after_the_worker, tmp_path))

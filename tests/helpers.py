import warnings
from functools import partial

import pytest

close = partial(pytest.approx, rel=1e-9, abs=1e-12, nan_ok=True)


def quietly(function, *arguments, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return function(*arguments, **keywords)


def close_records(records):
    return [
        {name: close(cell) if isinstance(cell, float) else cell for name, cell in record.items()}
        for record in records
    ]

"""The ids by which a prediction and its label are joined."""

import re
from typing import Any

from streammetrics.errors import InputError
from streammetrics.values.scalars import refusal

LONGEST_KEY = 1000  # characters, since a million may wait
WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def check_small(argument: str, value: Any) -> None:
    if type(value) in (list, dict):
        raise refusal(argument, None, value, "but it must be a single value.")
    if type(value) is str and len(value) > LONGEST_KEY:
        raise InputError(f"is longer than the limit of {LONGEST_KEY:,} characters.", argument)


def one_spelling(argument: str, id: Any) -> int | str:
    """7, 7.0 and "7" are one id, whichever a worker's language writes."""
    if type(id) is str:
        check_small(argument, id)
        if not WHOLE_NUMBER.fullmatch(id):
            return id
    elif id is None:
        raise InputError("is missing. Give it a string or a whole number.", argument)
    elif not (type(id) is int or (type(id) is float and id.is_integer() and abs(id) < 2**53)):
        raise refusal(argument, None, id, "but it must be a string or a whole number.")
    return number if -(2**63) <= (number := int(id)) < 2**63 else str(number)

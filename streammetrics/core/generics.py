"""`TypeVar` with a default, so that a generic class can also be named without its argument."""

import typing

__all__ = ["TypeVar"]

if typing.TYPE_CHECKING:
    from typing_extensions import TypeVar
else:

    def TypeVar(name, *, default, **options):  # noqa: N802
        """Only type checkers need the default, which `typing` refuses before Python 3.13."""
        return typing.TypeVar(name, **options)

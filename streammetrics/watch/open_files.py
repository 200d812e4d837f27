"""How many logs may be open at once."""

import contextlib
import resource

_MOST_FILES = 10_000
_SPARE_DESCRIPTORS = 100  # for the checkpoint, scrapes and imports


def raise_open_file_limit() -> None:
    """The usual soft limit of 1,024 is soon reached by workers that restart."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, _capped(hard)), hard))


def room_for_files() -> int:
    limit = _capped(resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    return max(limit - _SPARE_DESCRIPTORS, limit // 4)


def _capped(limit: int) -> int:
    enough = _MOST_FILES + _SPARE_DESCRIPTORS
    return enough if limit == resource.RLIM_INFINITY else min(limit, enough)

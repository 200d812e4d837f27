"""Finding the other collectors of a registry."""

import inspect

from prometheus_client import registry


def collectors_of_caller() -> list[object]:
    """The collectors of the registry that is calling, oldest first; none if no registry is.

    A registry neither tells a collector about itself, nor merges series of one name from several
    collectors, and a page that repeats a name is invalid. So it has to be found on the stack.
    """
    frame = inspect.currentframe()
    while frame and frame.f_globals is not vars(registry):
        frame = frame.f_back
    if frame is None:
        return []
    caller = frame.f_locals["self"]
    if isinstance(caller, registry.RestrictedRegistry):
        caller = caller._registry  # noqa: SLF001
    return list(caller._collector_to_names)  # noqa: SLF001

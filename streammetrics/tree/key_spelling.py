"""Shards that spell a group's keys differently, as the partitions `month=09` and `month=10` do.

Read together, such keys are all text. Read apart, one shard has "09" and the other 10.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from streammetrics.core.accumulator import merge
from streammetrics.tree.walks import groups_in, with_groups_renamed
from streammetrics.values.period_names import key_of, key_parts

is_zero_padded = re.compile(r"0[0-9]+").fullmatch


def merged_as_text(shards: Sequence[Any], calls_for_text: Callable[[str], object]) -> Any:
    """A new merge, with numbers as text wherever another key calls for that; None if none does."""
    groups = [key_parts(group) for shard in shards for group in groups_in(shard._part)]
    if len(set(map(len, groups))) != 1:
        return None
    positions = {
        position
        for position, keys in enumerate(zip(*groups, strict=True))
        if any(isinstance(key, int) for key in keys)
        and any(isinstance(key, str) and calls_for_text(key) for key in keys)
    }

    def as_text(group: Any) -> Any:
        parts = enumerate(key_parts(group))
        return key_of([str(key) if at in positions else key for at, key in parts])

    renamed = (shard._over(with_groups_renamed(shard._part, as_text)) for shard in shards)
    return merge(renamed) if positions else None

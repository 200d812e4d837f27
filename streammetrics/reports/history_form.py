"""A question for a history, as a page's form and as the query in its address."""

from collections.abc import Sequence
from urllib.parse import parse_qs

from streammetrics.errors import SettingError
from streammetrics.history.layout import Layout
from streammetrics.history.question import Choices
from streammetrics.reports.layout import Field

MOST_FIELDS = 100


def choices_in(query: str) -> Choices:
    try:
        return parse_qs(query, max_num_fields=MOST_FIELDS)
    except ValueError:
        raise SettingError(f"An address cannot have over {MOST_FIELDS} choices.") from None


def fields_of(choices: Choices, layout: Layout | None) -> list[Field]:
    """Each repeatable choice has a field for each value, and an empty one."""
    keys, periods = ([], []) if layout is None else (layout.keys, layout.longer_periods)

    def fields(
        name: str, label: str, hint: str, most: int, options: Sequence[str] = ()
    ) -> list[Field]:
        values = [*choices.get(name, ()), ""][:most]
        listed = [list(dict.fromkeys(["", *options, own])) if options else [] for own in values]
        return [
            Field(name, label, own, hint, each) for own, each in zip(values, listed, strict=True)
        ]

    return [
        *fields("start", "From (date)", "the first", 1),
        *fields("stop", "Before (date)", "no end", 1),
        *fields("every", "For each", "whole range", 1, periods),
        *fields("by", "By", "nothing", len(keys), keys),
        *fields("where", "Only where", f"{''.join(keys[:1])}=…", MOST_FIELDS * bool(keys)),
        *fields("metric", "Metric", "all", MOST_FIELDS),
    ]

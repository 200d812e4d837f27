"""Results as flat rows."""

from typing import Any, TypeAlias

Record: TypeAlias = dict[str, Any]


def flatten(result: object) -> list[Record]:
    """The rows of a score, a dict of scores by label, or a result that knows its own."""
    if isinstance(result, dict):
        return [{"label": label, "value": value} for label, value in result.items()]
    records = getattr(result, "records", None)
    return [{"value": result}] if records is None else list(records())


def squared_off(records: list[Record]) -> list[Record]:
    """Give every row every column, since data frame readers look only at the first few."""
    columns = dict.fromkeys(column for record in records for column in record)
    return [columns | record for record in records]

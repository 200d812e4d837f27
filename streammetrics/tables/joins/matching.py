"""Which rows go together. DuckDB sees only ids, times and row numbers, and never a user's name."""

import glob
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from streammetrics.arrays.adapters import Array
from streammetrics.errors import InputError, Remedy
from streammetrics.tables.database import batches_of
from streammetrics.tables.findings import Findings
from streammetrics.tables.joins.plan import Join, JoinTally
from streammetrics.tables.joins.stored import Stored
from streammetrics.values.scalars import quote

_SAMPLED_IDS = 100
_NUMBERS_AND_HASHES = re.compile(r"[0-9a-f]{4,}|[0-9]+")
_BARE = (
    r"if(regexp_full_match({0}, '\d{{1,3}}([\pZ,.'']\d{{3}})+'), "
    r"regexp_replace({0}, '\D', '', 'g'), regexp_replace({0}, '^\+?0*|\.0+$', '', 'g'))"
)
_LOOSE = r"regexp_replace(lower({}), '(\D)0+(\d)', '\1\2', 'g')"
_SPELL_ALIKE = "Spell the ids alike on both sides, for example with --sql."


class _Example(NamedTuple):
    row: int
    id: Any


class Matching:
    """The views `side0`, `side1` and so on have one row for each id. Any truth is the last."""

    def __init__(
        self, connection: Any, join: Join, models: Sequence[Stored], truth: Stored | None
    ) -> None:
        self._connection, self._join = connection, join
        self._sides, self._models = [*models, *filter(None, [truth])], len(models)
        self._parts = [f"id{part}" for part in range(len(join.ids))]
        self._id = ", ".join(self._parts)
        self._text_parts = set().union(*(side.text_parts for side in self._sides))
        self._counts = [side.count - self._add(number) for number, side in enumerate(self._sides)]
        rows = [f"side{number}.row AS row{number}" for number in range(len(self._sides))]
        joins = [f"JOIN side{number} USING ({self._id})" for number in range(1, len(self._sides))]
        if truth:
            joins[-1] = f"LEFT {joins[-1]}"
        connection.execute(
            f"CREATE TABLE joined AS SELECT {', '.join(rows)} FROM side0 {' '.join(joins)}"
        )
        self.shared, self._matched = self._one(
            f"SELECT count(*), count(row{len(joins)}) FROM joined"
        )
        self.lacking = self._ids_that_some_model_lacks()

    def checked(self, findings: Findings) -> JoinTally:
        """Refuses rows that would go missing without the user's consent."""
        unmatched, left_over = self.shared - self._matched, 0
        if len(self._sides) > self._models:
            left_over = self._counts[-1] - self._matched
            if self.lacking:  # Truth that only some models answer counts as omitted.
                left_over = self._one(f"SELECT count(*) FROM {self._unanswered()}")[0]
            self._check_truth(unmatched, left_over, findings)
        defaulted = 0 if self._join.default_label is None else unmatched
        repeated = sum(side.count for side in self._sides) - sum(self._counts)
        omitted = self.lacking + unmatched - defaulted
        return JoinTally(self._matched, defaulted, omitted, repeated, left_over)

    def rows(self, batch_rows: int, without_truth: int) -> Iterator[list[Array]]:
        """Each side's row numbers, in the order of the first side's."""
        query = f"SELECT coalesce(COLUMNS(*), {without_truth}) FROM joined ORDER BY joined.row0"
        for batch in batches_of(self._connection, self._connection.sql(query), batch_rows):
            yield list(map(np.asarray, batch.columns))

    def _add(self, number: int) -> int:
        """Makes a side's view, and returns how many of its rows are repeats."""
        ids = ", ".join(
            f"coalesce(text{part}, number{part}::VARCHAR) AS {name}"
            if part in self._text_parts
            else f"number{part} AS {name}"
            for part, name in enumerate(self._parts)
        )
        path, every_row = glob.escape(str(self._sides[number].ids_file)), f"all{number}"
        stored = self._connection.read_parquet(path, file_row_number=True, hive_partitioning=False)
        stored.project(f"file_row_number AS row, time, {ids}").create_view(every_row)
        repeated = self._find_repeated(every_row)
        dropped = self._drop_repeats(number, repeated) if repeated else 0
        without = f"ANTI JOIN dropped{number} USING (row)" if dropped else ""
        self._connection.execute(f"CREATE VIEW side{number} AS FROM {every_row} {without}")
        return dropped

    def _find_repeated(self, rows: str) -> int:
        """Makes a table of those ids. Text takes far less room once its hashes have narrowed it."""
        twice = "GROUP BY ALL HAVING count(*) > 1"
        if self._text_parts:
            hashes = f"SELECT hash({self._id}) FROM {rows} {twice}"
            if not self._one(f"CREATE OR REPLACE TABLE suspects AS {hashes}")[0]:
                return 0
            rows = f"{rows} WHERE hash({self._id}) IN (FROM suspects)"
        query = f"CREATE OR REPLACE TABLE repeated AS SELECT {self._id} FROM {rows} {twice}"
        return int(self._one(query)[0])

    def _drop_repeats(self, number: int, repeated: int) -> int:
        side, rows = self._sides[number], f"all{number} SEMI JOIN repeated USING ({self._id})"
        if self._join.repeats is None:
            first, last, *id = self._one(
                f"SELECT min(row), max(row), {self._id} FROM {rows} GROUP BY ALL ORDER BY 1 LIMIT 1"
            )
            raise InputError(
                f"The id {_shown(id)} is in {side.where(first)}, and again in {side.where(last)}. "
                f"Repeated ids in all: {repeated:,}. To keep one row of each, pass "
                'repeats="first" or "last" (--repeats). If an id has several parts, name each.'
            )
        if side.has_times and (untimed := self._examples(f"{rows} WHERE time IS NULL")):
            raise InputError(
                f"{side.place(untimed[0].row)}column {quote(self._join.time[0])} is missing, so "
                f"the {self._join.repeats} row of the id {_shown(untimed[0].id)} is unknown. Fill "
                "it in, or leave out time= (--time) to go by the order of the rows."
            )
        way = "ASC" if self._join.repeats == "first" else "DESC"
        dropped: int = self._one(
            f"CREATE TABLE dropped{number} AS SELECT row FROM {rows} QUALIFY "
            f"row_number() OVER (PARTITION BY {self._id} ORDER BY time {way}, row {way}) > 1"
        )[0]
        return dropped

    def _ids_that_some_model_lacks(self) -> int:
        models = range(self._models)
        if all(self._counts[number] == self.shared for number in models):
            return 0
        for other in models[1:]:
            self._check_spelling(0, other)
        if not self._join.request.form.omits_missing:
            pairs = [pair for other in models[1:] for pair in ((0, other), (other, 0))]
            has, lacks = next(pair for pair in pairs if self._examples(self._only_in(*pair)))
            raise _omissible(f"{self._unmatched(has, lacks)}.")
        every_id = " UNION ".join(f"SELECT {self._id} FROM side{number}" for number in models)
        return int(self._one(f"SELECT count(*) FROM ({every_id})")[0] - self.shared)

    def _check_truth(self, unmatched: int, left_over: int, findings: Findings) -> None:
        truth = self._models
        if unmatched and left_over:
            self._check_spelling(0, truth)
        if (
            unmatched
            and self._join.default_label is None
            and not self._join.request.form.omits_missing
        ):
            raise _omissible(
                f"{self._unmatched(0, truth)}. If they all have one label, pass it as "
                "default_label= (--default-label)."
            )
        if left_over:
            findings.warn("left over", f"{self._unmatched(truth, 0)}. They are not scored.")

    def _check_spelling(self, left: int, right: int) -> None:
        """Ids that differ only in padding, or sides whose ids neither match nor look alike."""
        only = self._only_in(left, right), self._only_in(right, left)
        if self._text_parts and (twins := self._twins(left, right)):
            problem = "differ only in spaces, zeros, separators or letter case, and so do not match"
        else:
            samples = [self._examples(rows, _SAMPLED_IDS) for rows in only]
            looks = [{_look_of(own.id) for own in sample} for sample in samples]
            any_match = f"side{left} SEMI JOIN side{right} USING ({self._id})"
            if not all(samples) or looks[0] & looks[1] or self._examples(any_match):
                return
            twins, problem = [sample[0] for sample in samples], "look unalike, and no id matches"
        first, second = (
            f"{_shown(own.id)} ({self._sides[number].where(own.row)})"
            for number, own in zip((left, right), twins, strict=True)
        )
        raise InputError(f"The ids {first} and {second} {problem}. {_SPELL_ALIKE}")

    def _twins(self, left: int, right: int) -> list[_Example]:
        """Short random ids may differ only in case by chance, so that counts only if most do."""
        only = self._only_in(left, right), self._only_in(right, left)
        sizes = [self._one(f"SELECT count(*) FROM {rows}")[0] for rows in only]

        def pairs(spelling: Sequence[str]) -> str:
            """The smaller side has one row for each spelling, so that the join stays linear."""
            key = f"({', '.join(spelling)},) AS key"
            a, b = (
                f"(SELECT {key}, min(row) AS row, count(*) AS n FROM {rows} GROUP BY ALL)"
                if at == sizes.index(min(sizes))
                else f"(SELECT {key}, row, 1 AS n FROM {rows})"
                for at, rows in enumerate(only)
            )
            return f"{a} a JOIN {b} b USING (key)"

        bare = [_BARE.format(f"trim({part}::VARCHAR)") for part in self._parts]
        loose = list(map(_LOOSE.format, bare))
        if not (alike := self._one(f"SELECT sum(a.n * b.n) FROM {pairs(loose)}")[0]):
            return []
        twins = pairs(loose if 2 * alike > min(sizes) else bare)
        query = f"SELECT a.row, b.row FROM {twins} ORDER BY 1, 2 LIMIT 1"
        return [
            self._examples(f"side{side} WHERE row = {row}")[0]
            for rows in self._connection.execute(query).fetchall()
            for side, row in zip((left, right), rows, strict=True)
        ]

    def _unmatched(self, has: int, lacks: int) -> str:
        own, other, rows = self._sides[has], self._sides[lacks], self._only_in(has, lacks)
        (count,), (first,) = self._one(f"SELECT count(*) FROM {rows}"), self._examples(rows)
        message = (
            f"{other.name} lacks {count:,} of the {self._counts[has]:,} ids in {own.name}, such as "
            f"{_shown(first.id)} ({own.where(first.row)})"
        )
        if count == self._counts[has] and (theirs := self._examples(f"side{lacks}")):
            message += f", while its own are like {_shown(theirs[0].id)}"
        return message

    def _unanswered(self) -> str:
        joins = (f"ANTI JOIN side{model} USING ({self._id})" for model in range(self._models))
        return f"side{self._models} {' '.join(joins)}"

    def _only_in(self, has: int, lacks: int) -> str:
        return f"side{has} ANTI JOIN side{lacks} USING ({self._id})"

    def _examples(self, rows: str, count: int = 1) -> list[_Example]:
        query = f"SELECT row, {self._id} FROM {rows} ORDER BY row LIMIT {count}"
        return [_Example(row, id) for row, *id in self._connection.execute(query).fetchall()]

    def _one(self, query: str) -> Any:
        return self._connection.execute(query).fetchall()[0]


def _shown(id: Sequence[Any]) -> str:
    """In full, since two ids may differ anywhere."""
    return repr(id[0] if len(id) == 1 else tuple(id))


def _look_of(id: Sequence[Any]) -> tuple[str, ...]:
    return tuple(_NUMBERS_AND_HASHES.sub("0", str(part).removeprefix("-")) for part in id)


def _omissible(problem: str) -> InputError:
    error = InputError(f"{problem} {Remedy.OMIT_MISSING}")
    error.remedy = Remedy.OMIT_MISSING
    return error

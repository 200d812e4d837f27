"""Merges the stored states that a question chooses, from one file or several."""

import difflib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from streammetrics.core import envelope
from streammetrics.core.loading import as_state_errors, restore
from streammetrics.errors import InputError, InputWarning, LimitError, MergeError, StateError, warn
from streammetrics.history.database import Database, Entry, Place, opened
from streammetrics.history.layout import Layout, check_template, position_of
from streammetrics.history.question import Choice, Question
from streammetrics.history.templates import Kind, shared_by
from streammetrics.states.stored import malformed
from streammetrics.values.scalars import quote
from streammetrics.wrappers.gathering import Gathering
from streammetrics.wrappers.members import narrowing


class Budget(NamedTuple):
    groups: int = 1_000_000
    seconds: float = math.inf


class Source(NamedTuple):
    """An entry of one of the files."""

    database: Database
    id: int
    name: str


class Answer(NamedTuple):
    accumulator: Any
    key_names: list[str]  # of its groups, without the period
    metadata: dict[tuple[Path, str], dict[str, Any]]  # of the entries in it, by file and name


@contextmanager
def reading(paths: Sequence[Path]) -> Iterator["Files"]:
    with ExitStack() as stack:
        yield Files([stack.enter_context(opened(path, "read")) for path in paths])


class Files:
    """Histories read as one. An entry that two of them have counts once."""

    def __init__(self, databases: Sequence[Database]) -> None:
        self._databases = [own for own in databases if own.layout]
        for database in self._databases:
            database.require_layout(self.layout)
        self._copies: set[Source] = set()
        firsts: dict[str, Source] = {}
        for source in self._sources() if len(self._databases) > 1 else ():
            if (first := firsts.setdefault(source.name, source)) is not source:
                _require_equal(first, source)
                self._copies.add(source)

    @property
    def layout(self) -> Layout:
        for database in self._databases:
            assert database.layout is not None
            return database.layout
        raise _empty()

    def entries(self) -> list[Entry]:
        return sorted(filter(None, (own.database.entry(own.name) for own in self._sources())))

    def span(self) -> list[str]:
        """The first and the last period, if there are any."""
        ends = [period for own in self._databases for period in own.span()]
        return [pick(ends, key=position_of) for pick in (min, max) if ends]

    def places(self, choice: Choice) -> list[tuple[Source, Place]]:
        """The chosen states, in order of time."""
        source_of = cache(lambda database, entry: Source(database, entry, database.name_of(entry)))
        found = [
            (source, place)
            for database in self._databases
            for place in database.places(choice.start, choice.stop, of_totals=choice.needs_no_keys)
            if choice.takes(place)
            and (source := source_of(database, place.entry)) not in self._copies
        ]
        return sorted(found, key=lambda own: (own[1].position, own[0].name))

    def answer(
        self,
        question: Question,
        budget: Budget = Budget(),  # noqa: B008
        stored_name: Callable[[str, list[str]], str] = lambda name, known: name,
    ) -> Answer:
        """`stored_name` finds a metric that the question names among those of the entries."""
        deadline, choice = time.monotonic() + budget.seconds, Choice(question, self.layout)
        chosen = self.places(choice)
        self._warn_of_unknown_values(choice, chosen)
        sources = list(dict.fromkeys(source for source, _ in reversed(chosen)))
        kinds, metadata = _kinds_of(sources or self._sources_of_metrics(choice))
        distinct = list(dict.fromkeys(kinds.values()))
        known = [name for kind in distinct for name in kind.members]
        asked = choice.metrics and [stored_name(name, known) for name in choice.metrics]
        template, having = shared_by(distinct, asked)
        narrow = {kind: narrowing(kind.template, template) for kind in having}
        chosen = [(source, place) for source, place in chosen if kinds[source] in narrow]
        groups, gathering = choice.groups_of([place for _, place in chosen]), Gathering(template)
        if (count := len(set(groups))) > budget.groups:
            raise LimitError(f"This would be {count:,} groups, past {budget.groups:,}. {_ASK_LESS}")
        for (source, place), group in zip(chosen, groups, strict=True):
            if time.monotonic() > deadline:
                raise LimitError(f"This takes over {budget.seconds:g} seconds. {_ASK_LESS}")
            _add(gathering, group, source, place, narrow[kinds[source]])
        is_grouped = choice.every or choice.by
        return Answer(
            gathering.grouped_like(having[0].whole) if is_grouped else gathering.only_group(),
            choice.key_names,
            {(own.database.path, own.name): metadata[own] for own in dict(chosen)},
        )

    def _sources(self) -> list[Source]:
        found = (Source(own, *entry) for own in self._databases for entry in own.names().items())
        return [source for source in found if source not in self._copies]

    def _sources_of_metrics(self, choice: Choice) -> list[Source]:
        """The entries that give an answer without rows its metrics."""
        if not (latest_first := self._sources()[::-1]):
            raise _empty()
        return latest_first if choice.metrics else latest_first[:1]

    def _warn_of_unknown_values(self, choice: Choice, chosen: list[tuple[Source, Place]]) -> None:
        """A value that no period at all has is probably misspelled."""

        def unknown(position: int, keys: set[str]) -> tuple[list[Any], set[str]]:
            stored = {str(choice.keys_in(own)[position]) for own in keys}
            spellings = choice.where[position]
            found = {given for own, given in spellings.items() if own in stored}
            return [given for given in spellings.values() if given not in found], stored

        for position in choice.where:
            if unknown(position, {place.keys for _, place in chosen})[0]:
                everywhere = {
                    place.keys for own in self._databases for place in own.places(of_totals=False)
                }
                values, stored = unknown(position, everywhere)
                for value in values[:1]:
                    near = difflib.get_close_matches(str(value)[:100].lower(), stored, 1, 0.5)
                    hint = "".join(f" Did you mean {quote(own)}?" for own in near)
                    hint = " Give each value by itself." if "," in str(value) else hint
                    key = quote(self.layout.keys[position])
                    warn(InputWarning(f"No stored state has {quote(value)} as its {key}.{hint}"))


_ASK_LESS = "Choose a shorter range, longer periods, or fewer keys."


def _add(
    gathering: Gathering, group: Any, source: Source, place: Place, narrow: Callable[[Any], Any]
) -> None:
    with source.database.naming(source.id):
        data = source.database.data_at(place)
        try:
            pieces = narrow(data)
        except (TypeError, ValueError, LookupError) as error:
            raise malformed(error) from None
        try:
            for piece in pieces:
                with as_state_errors(InputError, MergeError, LimitError):
                    gathering.add(group, piece)
        except (InputError, MergeError) as error:
            raise MergeError(
                f"{source.database.path}, entry {quote(source.name)} does not go with the entries "
                f"before it: {error}"
            ) from None


def _kinds_of(sources: list[Source]) -> tuple[dict[Source, Kind], dict[Source, dict[str, Any]]]:
    """Also each entry's metadata."""
    by_template: dict[bytes, Kind] = {}
    kinds, metadata = {}, {}
    for source in sources:
        document, metadata[source] = source.database.template(source.id)
        if (encoded := envelope.encode(document)) not in by_template:
            by_template[encoded] = _kind_of(source, document)
        kinds[source] = by_template[encoded]
        kinds[source].entries.append(source.name)
    return kinds, metadata


def _kind_of(source: Source, document: object) -> Kind:
    """Its checksum was right, so the likely fault is a class that has not been imported."""
    try:
        with as_state_errors():
            check_template(template := restore(document))
            return Kind(template)
    except StateError as error:
        raise StateError(f"{source.database.path}, entry {quote(source.name)}: {error}") from None


def _require_equal(first: Source, second: Source) -> None:
    def content(own: Source) -> object:
        return envelope.encode(own.database.template(own.id).document), own.database.digests(own.id)

    if content(first) != content(second):
        raise MergeError(
            f"{first.database.path} and {second.database.path} have different entries named "
            f"{quote(first.name)}. Delete the outdated one, or prune both alike. If they hold "
            "different rows, store one under another name."
        )


def _empty() -> StateError:
    return StateError("The history has no entries. Store a state first.")

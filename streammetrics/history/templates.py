"""One template for entries whose metrics, buckets or models differ."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from streammetrics.errors import InputWarning, MergeError, SettingError, warn
from streammetrics.values.scalars import quote
from streammetrics.wrappers.gathering import template_of_a_group
from streammetrics.wrappers.members import identity_of, members_of, with_members, without_buckets

_MOST_LISTED = 5


class Kind:
    """The entries that have one template."""

    def __init__(self, whole: Any) -> None:
        self.whole, self.template = whole, template_of_a_group(whole)
        self.members = members_of(self.template)
        self.identities = {name: identity_of(own) for name, own in self.members.items()}
        self.entries: list[str] = []

    def has(self, identity: bytes) -> bool:
        return identity in self.identities.values()

    @property
    def buckets(self) -> object:
        """Equal where buckets and models are."""
        if without_buckets(self.template) is self.template:
            return None
        return type(self.template), self.template.settings | {"metric": None}


class Shared(NamedTuple):
    template: Any
    kinds: list[Kind]  # those that have it, the latest first


def shared_by(kinds: Sequence[Kind], asked: Sequence[str] | None) -> Shared:
    """`kinds` come latest first. The latest gives the metrics their names and their order."""
    members, kinds = _common(kinds) if asked is None else _asked_for(kinds, asked)
    template = kinds[0].template
    if any(kind.buckets != kinds[0].buckets for kind in kinds):
        other = next(kind for kind in kinds if kind.buckets != kinds[0].buckets)
        _warn(
            f"{quote(other.entries[0])} and {quote(kinds[0].entries[0])} differ in buckets or "
            "models, so this is each entry's first model, without a jackknife or a comparison. For "
            "those, choose a range that was scored alike."
        )
        template = without_buckets(template)
    is_whole = list(members) == list(kinds[0].members) and asked is None
    return Shared(template if is_whole else with_members(template, members), list(kinds))


def _common(kinds: Sequence[Kind]) -> tuple[Mapping[str, Any], Sequence[Kind]]:
    named = {(name, own): None for kind in kinds for name, own in kind.identities.items()}
    lacked = {pair: None for pair in named if not all(kind.has(pair[1]) for kind in kinds)}
    members = {n: own for n, own in kinds[0].members.items() if (n, identity_of(own)) not in lacked}
    others = _some(list(dict.fromkeys(name for name, _ in lacked)))
    remedy = "Ask for one with metrics= (-m), to get it over the entries that have it."
    if not members:
        raise MergeError(
            f"These entries share no metric of one class and settings. They have {others}. {remedy}"
        )
    if lacked:
        _warn(f"Left out, since only some entries have it with these settings: {others}. {remedy}")
    return members, kinds


def _asked_for(
    kinds: Sequence[Kind], names: Sequence[str]
) -> tuple[Mapping[str, Any], Sequence[Kind]]:
    known = {name: own for kind in reversed(kinds) for name, own in kind.members.items()}
    for name in (name for name in names if name not in known):
        raise SettingError(
            f"metrics (-m) names {quote(name)}, but these entries have {_some(list(known), 40)}."
        )
    identities = [identity_of(known[name]) for name in names]
    having = [kind for kind in kinds if all(map(kind.has, identities))]
    if not having:
        raise MergeError(f"No entry has all of {_some(names)}. Ask for each by itself.")
    if lacking := [name for kind in kinds if kind not in having for name in kind.entries]:
        _warn(
            f"Left out for lack of {_some(names)} with the latest settings: {len(lacking):,} of "
            f"{sum(len(kind.entries) for kind in kinds):,} entries ({_some(sorted(lacking))})."
        )
    return {name: known[name] for name in names}, having


def _some(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(map(quote, names[:most])) + more


def _warn(message: str) -> None:
    warn(InputWarning(message))

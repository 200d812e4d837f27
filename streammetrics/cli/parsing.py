"""How the command reads its options' values, where `argparse` alone would not do."""

import argparse
import math
import re
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from streammetrics.core.readings import check_confidence
from streammetrics.errors import InputWarning

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_NEVER_ABBREVIATED = {
    *("--import", "--mean", "--weight-kind", "--config", "--title"),
    *("--history", "--as", "--explain"),
}


class UsageError(Exception):
    def __init__(self, problem: str, command: str = "") -> None:
        super().__init__(f"streammetrics: {problem}. See {command} --help.")
        self.problem = problem


class Parser(argparse.ArgumentParser):
    never_abbreviated: Collection[str] = ()  # beside those of every subcommand

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, self.prog)

    def by_long_name(self) -> dict[str, argparse.Action]:
        """A positional argument has the name of its destination."""
        return {
            (own.option_strings[-1] if own.option_strings else own.dest).removeprefix("--"): own
            for own in self._actions
        }

    def rivals_of(self, action: argparse.Action) -> list[argparse.Action]:
        """The action, and those that cannot be given with it."""
        groups = (group._group_actions for group in self._mutually_exclusive_groups)  # noqa: SLF001
        return next((group for group in groups if action in group), [action])

    def parse_leniently(self, arguments: Sequence[str]) -> dict[str, Any]:
        """Just what these arguments give, though required ones may be absent."""
        kept = {action: (action.required, action.default) for action in self._actions}
        for action in kept:
            action.required, action.default = False, None
        try:
            with warnings.catch_warnings(action="ignore"):
                values = vars(self.parse_known_args(arguments)[0])
        finally:
            for action, (required, default) in kept.items():
                action.required, action.default = required, default
        return {name: value for name, value in values.items() if value not in (None, [])}

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        """Python 3.11 drops the value in `--missing-group=--`, and gives an empty list."""
        if not action.option_strings or arg_strings != ["--"]:
            return super()._get_values(action, arg_strings)
        self._check_value(action, value := self._get_value(action, "--"))
        return value if action.nargs is None else [value]

    def _get_option_tuples(self, option_string: str) -> Any:
        """An abbreviation keeps its meaning when a later option starts with the same letters."""
        matches = super()._get_option_tuples(option_string)
        return [
            own for own in matches if own[1] not in {*_NEVER_ABBREVIATED, *self.never_abbreviated}
        ]


class Once(argparse.Action):
    """An option with one value. The last one counts, as is usual, but not silently."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("given", {})
        given[self.dest] = last_of(flag, [given.get(self.dest, value), value])
        setattr(namespace, self.dest, value)


def takes_several(action: argparse.Action) -> bool:
    is_repeatable = isinstance(action, argparse._AppendAction)  # noqa: SLF001
    return is_repeatable or action.nargs in ("*", "+")


def last_of(flag: str | None, values: Sequence[Any]) -> Any:
    for ignored in (value for value in values if value != values[-1]):
        warnings.warn(
            f"{flag} takes one value, so {ignored} is ignored and only {values[-1]} is used. "
            "Give it once, and run the command again for the other.",
            InputWarning,
            stacklevel=1,
        )
    return values[-1]


def with_offsets_attached(arguments: Sequence[str]) -> list[str]:
    """`argparse` would take the zone in `--tz -05:00` for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["--tz"] and re.match(r"-\d", argument):
            argument = f"{joined.pop()}={argument}"
        joined.append(argument)
    return joined


def spelled_out(argument: str) -> str:
    """These abbreviations worked until other options came to start with the same letter."""
    flag, *value = argument.partition("=")
    released = {"--e": "--encoding", "--m": "--metric", "--r": "--references", "--t": "--true"}
    return "".join([released.get(flag, flag), *value])


def finite_number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise argparse.ArgumentTypeError(f"{text!r} is not a finite number, such as 0.01")


def row_count(text: str) -> int:
    if re.fullmatch("[0-9]{1,18}", text):
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of rows, such as 200")


def duration(text: str) -> float:
    parts = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([a-z]*)", text)
    if parts and parts[2] in _SECONDS:
        return float(parts[1]) * _SECONDS[parts[2]]
    raise argparse.ArgumentTypeError(f"{text!r} is not a length of time, such as 90s, 5m, 1h or 7d")


def port(text: str) -> int:
    if text.isdecimal() and int(text) < 2**16:
        return int(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")


def confidence_level(text: str) -> float:
    with suppress(ValueError):
        return check_confidence(float(text))
    raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1, as 0.95 is")

"""`--config`: a subcommand's options in a TOML file, turned into the arguments they stand for."""

import datetime as dt
import difflib
import re
import tomllib
from argparse import Action
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from streammetrics.cli.parsing import Parser, UsageError, takes_several
from streammetrics.errors import LimitError, SettingError
from streammetrics.tables.nested import MOST_DOTS
from streammetrics.values.scalars import quote

LARGEST_CONFIG = 2**18  # bytes
MOST_VALUES = 2000

_DOT_AND_NAME = rb"""\.[ \t]*+(?:[\w-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")[ \t]*+"""


def with_config(arguments: list[str], subcommands: Mapping[str, Parser]) -> tuple[list[str], Path]:
    """The arguments with those of the config, and the folder where the paths in --sql start."""
    name, *typed = arguments
    command = subcommands.get(name)
    if command is None or "config" not in (given := command.parse_leniently(typed)):
        return arguments, Path()
    found = _configured(command, given["config"], given)
    positional = [own for own in command.by_long_name().values() if not own.option_strings]
    names = [text for own in positional for text in found.pop(own, [])]
    flags = [text for texts in found.values() for text in texts]
    folder = Path() if "sql" in given else given["config"].parent
    if names and any(own.dest in given for own in positional):  # The first of two was typed.
        return [name, *flags, *typed, "--", *names], folder
    return [name, *names, *flags, *typed], folder


def _configured(command: Parser, path: Path, given: Collection[str]) -> dict[Action, list[str]]:
    """The arguments for each key that no flag replaces. `given` has the flags' destinations."""
    actions, table = command.by_long_name(), _read(path)
    del actions["config"], actions["help"]
    if sum(len(own) if isinstance(own, list) else 1 for own in table.values()) > MOST_VALUES:
        raise LimitError(f"{path} has over {MOST_VALUES:,} values. Name files by folder or glob.")
    arguments = {}
    for key, value in table.items():
        action = actions.get(key) or _refuse_unknown(path, key, actions)
        try:
            own = _arguments(key, action, value, path.parent)
            command.parse_leniently(own if action.option_strings else [])
        except UsageError as error:
            raise SettingError(f"{path}: {error.problem}.") from None
        if not any(rival.dest in given for rival in command.rivals_of(action)):
            arguments[action] = own
    return arguments


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if len(content := file.read(LARGEST_CONFIG + 1)) > LARGEST_CONFIG:
            raise LimitError(f"{path} has over {LARGEST_CONFIG:,} bytes. Is it the right file?")
    # tomllib takes quadratic time for a dotted key.
    if re.search(b"(?:%b){%d}" % (_DOT_AND_NAME, MOST_DOTS + 1), content):
        raise LimitError(f"{path} has a name with over {MOST_DOTS} dots. Is it the right file?")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeError:
        raise SettingError(f"{path} is not UTF-8, which TOML must be. Save it as that.") from None
    except (ValueError, RecursionError) as error:
        raise SettingError(
            f"{path} is not valid TOML: {error}. Write each option as key = value, with text in "
            "single quotes, as in metric = ['roc_auc']."
        ) from None


def _refuse_unknown(path: Path, key: str, actions: Mapping[str, Action]) -> Action:
    (nearest,) = difflib.get_close_matches(key.lower()[:100], actions, n=1, cutoff=0)
    raise SettingError(
        f"{path}: there is no key {quote(key)}. Did you mean {nearest}? The keys are the "
        "subcommand's long options, without [sections]."
    )


def _arguments(key: str, action: Action, value: Any, folder: Path) -> list[str]:
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise UsageError(f"{key} is {quote(value)}, but it must be true or false")
        return [f"--{key}"] if value else []
    values = value if isinstance(value, list) else [value]
    if any(isinstance(own, list | dict) for own in values):
        raise UsageError(
            f"{key} is {quote(value)}, but it must be text, a number or a list of them"
        )
    if len(values) != 1 and not takes_several(action):
        raise UsageError(f"{key} is {quote(value)}, but it takes one value")
    if any(isinstance(own, int) and own.bit_length() > 64 for own in values):
        raise UsageError(f"{key} has a number of over 64 bits. If it is text, put it in quotes")
    if not values and key in ("max-drop", "require"):
        raise UsageError(f"{key} is empty, so nothing would fail. Give a limit, or remove the key")
    texts = list(map(_as_typed, values))
    if any("\0" in text for text in texts):
        raise UsageError(f"{key} holds a null character")
    if action.type is Path:
        texts = [_from_folder(text, folder) for text in texts]
    elif key == "import":
        texts = [_module_from_folder(text, folder) for text in texts]
    return [f"--{key}={text}" for text in texts] if action.option_strings else texts


def _as_typed(value: Any) -> str:
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _from_folder(text: str, folder: Path) -> str:
    """A leading ./ keeps a name that starts with a dash from being taken for an option."""
    path = folder / text
    return text if text == "-" else str(path) if path.is_absolute() else f"./{path}"


def _module_from_folder(name: str, folder: Path) -> str:
    file = name if name.endswith(".py") else f"{name}.py"
    return str(folder / file) if file == name or (folder / file).is_file() else name

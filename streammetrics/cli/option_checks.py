"""Which options go together."""

from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence

from streammetrics.errors import SettingError

_NEEDS = [
    ("time", "pred"),
    ("time", "every", "repeats"),
    ("every", "time"),
    ("tz", "every"),
    ("time_format", "time"),
    ("missing_group", "by"),
    ("weight_kind", "weight"),
    ("truth", "id"),
    ("repeats", "id"),
    ("default_label", "truth"),
    ("all_queries", "qrels"),
    ("history", "every"),
    ("explain", "every"),
]
_WORDING = {"pred": "tables, since it names a column", "every": "--every hour, day, week or month"}


def check_options(options: Namespace) -> None:
    """Refuses options that would have no effect."""
    _check_one_kind_of_input(options)
    check_needs(options, _NEEDS, _WORDING)


def check_needs(
    options: Namespace, needs: Iterable[Sequence[str]], wording: Mapping[str, str]
) -> None:
    """Each has an option, and then those of which it needs one."""
    for flag, *needed in needs:
        is_given = vars(options)[flag] is not None and vars(options)[flag] is not False
        if is_given and not any(map(vars(options).get, needed)):
            names = ", or ".join(wording.get(own, f"--{own}") for own in needed)
            raise SettingError(f"--{flag.replace('_', '-')} needs {names}.")


def _check_one_kind_of_input(options: Namespace) -> None:
    if options.files and options.sql is not None:
        raise SettingError("--sql takes the place of FILE. Name the files in the query.")
    table = [options.files or options.sql, options.pred]
    text = [options.references, options.hypotheses]
    trec = [options.qrels, options.trec_run]
    used = [mode for mode in (table, text, trec) if any(mode)]
    if len(used) != 1 or not all(used[0]) or (options.true and not all(table)):
        raise SettingError(
            "Give either FILE... with --true and --pred, or --references with --hypotheses, "
            "or --qrels with --run. A metric that needs no labels takes no --true."
        )
    for flag in ("query", "weight", "by", "key", "id"):
        if vars(options)[flag] and not all(table):
            raise SettingError(f"--{flag} names a column, which only tables have.")
    if options.sql and not options.truth and (options.quotes or options.encoding != "utf-8"):
        raise SettingError("With --sql, DuckDB reads the files. Pass such options to read_csv().")

"""Checks that the options describe one kind of input: tables, aligned text, or TREC files."""

from argparse import Namespace

from streammetrics.errors import SettingError


def check_mode(options: Namespace) -> None:
    table = [options.files, options.pred]
    text = [options.references, options.hypotheses]
    trec = [options.qrels, options.trec_run]
    used = [mode for mode in (table, text, trec) if any(mode)]
    if len(used) != 1 or not all(used[0]) or (options.true and not all(table)):
        raise SettingError(
            "Give either FILE... with --true and --pred, or --references with --hypotheses, "
            "or --qrels with --run. A metric that needs no labels takes no --true."
        )
    if (options.query and not all(table)) or (all(trec) and (options.weight or options.by)):
        raise SettingError("--query, --weight and --by name columns, which only tables have.")
    if all(text) and (options.weight or options.by):
        raise SettingError("--weight and --by name columns, which line-aligned text does not have.")
    if options.key and not all(table):
        raise SettingError("--key names a column, which only tables have.")
    if options.jobs < 1:
        raise SettingError(f"--jobs is {options.jobs}, but it must be at least 1.")

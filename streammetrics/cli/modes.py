"""Checks that the options describe one kind of input: tables, aligned text, or TREC files."""

from argparse import Namespace

from streammetrics.errors import SettingError


def check_mode(options: Namespace) -> None:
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
    if (options.query and not all(table)) or (all(trec) and (options.weight or options.by)):
        raise SettingError("--query, --weight and --by name columns, which only tables have.")
    if all(text) and (options.weight or options.by):
        raise SettingError("--weight and --by name columns, which line-aligned text does not have.")
    if options.key and not all(table):
        raise SettingError("--key names a column, which only tables have.")
    if options.id and not all(table):
        raise SettingError("--id names a column, which only tables have.")
    if options.sql and not options.truth and (options.quotes or options.encoding != "utf-8"):
        raise SettingError("With --sql, DuckDB reads the files. Pass such options to read_csv().")

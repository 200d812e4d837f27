"""Runs the README's first snippet against whichever streammetrics is installed."""

import doctest
from pathlib import Path

if __name__ == "__main__":
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    snippet = readme.split("```pycon\n")[1].split("```")[0]
    test = doctest.DocTestParser().get_doctest(snippet, {}, "README", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    raise SystemExit(failed or not attempted)

"""MkDocs hooks that put a table of arguments under each signature of the API reference.

The text comes from arguments.toml. An argument without a description is a warning, which fails a
strict build, and so is a description or an owner that nothing uses.
"""

import ast
import html
import re
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

from markdown import markdown
from mkdocs.plugins import get_plugin_logger

SOURCE = Path(__file__).with_suffix(".toml")

# A heading, its signature, and its docstring up to any example, its members or its end.
ENTRY = re.compile(
    r'<h\d id="streammetrics\.(?P<owner>[^"]+)" class="doc doc-heading">(?:(?!</h\d>).)*</h\d>\s*'
    r'<div class="[^"]*doc-signature[^>]*>(?P<signature>.*?)</div>\s*'
    r'<div class="doc doc-contents[^>]*>.*?(?=</?div)',
    re.DOTALL,
)

log = get_plugin_logger("reference")
descriptions = {}  # by heading, and then by argument
used = set()  # of (heading, argument) and (heading, owner pattern)


def on_pre_build(config):
    descriptions.clear()
    descriptions.update(tomllib.loads(SOURCE.read_text(encoding="utf-8")))
    used.clear()


def on_page_content(content, page, **kwargs):
    if page.file.src_uri.startswith("api/"):
        return ENTRY.sub(lambda entry: entry[0] + table(**entry.groupdict()), content)
    return content


def on_post_build(config):
    for heading, by_argument in descriptions.items():
        for name in (*heading.split(), *by_argument):
            if (heading, name) not in used:
                log.warning(f'Nothing uses {name} of ["{heading}"]. Remove it from {SOURCE}.')


def table(owner, signature):
    rows = "".join(
        f"<tr><td><code>{name}</code></td><td>{markdown(description(owner, name))}</td></tr>"
        for name in arguments_in(html.unescape(re.sub(r"<[^>]*>", "", signature)).strip())
    )
    # It is not searched, since a hundred copies of one sentence would bury the guides.
    return rows and (
        '<div class="arguments" data-search-exclude><table>'
        f"<thead><tr><th>Argument</th><th>Meaning</th></tr></thead><tbody>{rows}</tbody>"
        "</table></div>"
    )


def arguments_in(signature):
    """Their names in order, with any stars. An attribute has none."""
    if not re.match(r"\w+\(", signature):
        return []
    given = ast.parse(f"def {signature}: ...").body[0].args
    kinds = [
        ("", [*given.posonlyargs, *given.args]),
        ("*", [given.vararg]),
        ("", given.kwonlyargs),
        ("**", [given.kwarg]),
    ]
    return [stars + each.arg for stars, arguments in kinds for each in arguments if each]


def description(owner, name):
    name = name.lstrip("*")
    for heading, by_argument in reversed(descriptions.items()):
        patterns = [pattern for pattern in heading.split() if fnmatchcase(owner, pattern)]
        if patterns and name in by_argument:
            used.update((heading, each) for each in (name, *patterns))
            return by_argument[name]
    log.warning(f"The argument {name} of {owner} has no description. Add one to {SOURCE}.")
    return ""

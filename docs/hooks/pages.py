"""MkDocs hooks that make the home page, the menu and the API reference from what exists already.

The README is the home page, its tables of pages are the menu, and `__all__` is the reference.
"""

import importlib
import inspect
import json
import pkgutil
import re
from collections import defaultdict
from pathlib import Path
from types import FunctionType, MethodDescriptorType
from typing import ClassVar, get_origin

from mkdocs.structure.files import File

import streammetrics
from streammetrics import integrations

README = Path(__file__).parents[2] / "README.md"
COMMON_BASES = (streammetrics.Accumulator, streammetrics.Metric, streammetrics.StreamMetricsError)


def on_config(config):
    readme = README.read_text(encoding="utf-8")
    sections = re.split(r"^### (.*)$", readme.partition("\n## Documentation\n")[2], flags=re.M)
    config.nav = [{"Home": "index.md"}]
    for heading, table in zip(sections[1::2], sections[2::2], strict=True):
        links = re.findall(r"^\| \[(.*?)\]\(docs/(.*?)\)", table, flags=re.M)
        config.nav.append({heading: [{title: page} for title, page in links]})
    config.nav.append({"API": [{title: address(title)} for title in public_names()]})


def on_files(files, config):
    home = README.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=home))
    for title, names in public_names().items():
        entries = [entry(module, name) for module, name in names]
        page = "\n\n".join([f"# {title}", pointer_to_bases(names), *entries])
        files.append(File.generated(config, address(title), content=page))


def address(title):
    return f"api/{re.sub(r'[^a-z]+', '-', title.lower())}.md"


def public_names():
    """`{page title: [(module, name), ...]}`, with a page for each package or family of metrics."""
    pages = defaultdict(list)
    for name in sorted(streammetrics.__all__, key=str.lower):
        _, package, *rest = getattr(streammetrics, name).__module__.split(".")
        title = f"Metrics: {rest[0].replace('_', ' ')}" if package == "metrics" else package
        pages[title.capitalize()].append((streammetrics, name))
    pages = dict(sorted(pages.items(), key=lambda page: (":" in page[0], page[0])))
    adapters = [f"integrations.{each.name}" for each in pkgutil.iter_modules(integrations.__path__)]
    for title in [*adapters, "testing"]:
        module = importlib.import_module(f"streammetrics.{title}")
        pages[title] = [(module, name) for name in module.__all__]
    return pages


def pointer_to_bases(names):
    classes = [each for module, name in names if inspect.isclass(each := getattr(module, name))]
    bases = [base.__name__ for base in COMMON_BASES if any(base in c.__mro__[1:] for c in classes)]
    links = " and ".join(f"[`{name}`][streammetrics.{name}]" for name in bases)
    return f"The members that these classes share are listed under {links}." if links else ""


def entry(module, name):
    """What tells mkdocstrings to describe one name."""
    public = getattr(module, name)
    options = {"members": members_of(public)} if inspect.isclass(public) else {}
    return f"::: {module.__name__}.{name}\n    options: {json.dumps(options)}"


def members_of(cls):
    """Its public methods and properties, apart from those that are listed under a common base."""
    bases = [base for base in COMMON_BASES if base in cls.__mro__[1:]]
    listed = {owner for base in bases for owner in base.__mro__}
    members = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("streammetrics.") and owner not in listed:
            members |= vars(owner)
    shown = [name for name, member in members.items() if is_worth_listing(name, member, bases)]
    if cls in COMMON_BASES:
        types = inspect.get_annotations(cls).items()
        shown += [name for name, type_ in types if get_origin(type_) is ClassVar]
    return sorted(name for name in shown if name[0] != "_")


def is_worth_listing(name, member, bases):
    is_in_a_base = any(hasattr(base, name) for base in bases)
    if isinstance(member, property):
        return member.__doc__ or not is_in_a_base
    if isinstance(member, MethodDescriptorType):  # Each class has a copy of the compiled `update`.
        return streammetrics.Metric not in bases
    return isinstance(member, FunctionType | classmethod)

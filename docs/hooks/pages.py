"""MkDocs hooks that make the home page, the menu and the API reference from what exists already.

The README is the home page, its tables of pages are the menu, and `__all__` is the reference.
A name or member that is shown without a docstring is a warning, which fails a strict build.
"""

import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
from collections import defaultdict
from pathlib import Path
from types import FunctionType, MethodDescriptorType
from typing import ClassVar, get_origin

from mkdocs.plugins import event_priority, get_plugin_logger
from mkdocs.structure.files import File

import streammetrics as sm
from streammetrics import integrations
from streammetrics.cli.specs import SHAPES, SHORT_NAMES, metric_classes
from streammetrics.integrations.prometheus import Collector
from streammetrics.integrations.river import Adapter
from streammetrics.wrappers.fairness import Fairness

README = Path(__file__).parents[2] / "README.md"

# The pages of the reference: their modules or packages, and the guide that explains them.
PAGES = {
    "Accumulators": ("core", "accumulators.md"),
    "Metrics of labels": ("metrics.classification metrics.reports", "metrics.md#labels"),
    "Ranking metrics": (
        "metrics.ranking metrics.curves metrics.operating_points",
        "metrics.md#ranking",
    ),
    "Probability metrics": ("metrics.probability", "metrics.md#probabilities"),
    "Regression metrics": (
        "metrics.regression metrics.quantiles metrics.spearman",
        "metrics.md#regression",
    ),
    "Forecast metrics": ("metrics.forecasts", "forecasts.md"),
    "Scores and language models": ("metrics.scores metrics.language_models", "language-models.md"),
    "Masks": ("metrics.segmentation", "shapes.md#masks-and-tokens"),
    "Metrics without labels": ("metrics.values", "metrics.md#no-labels"),
    "Clustering metrics": ("metrics.clustering metrics.contingency", "metrics.md#clustering"),
    "Text metrics": (
        "metrics.translation metrics.rouge metrics.text metrics.answers metrics.entities "
        "states.computed",
        "text.md",
    ),
    "Retrieval metrics": ("metrics.retrieval", "retrieval.md"),
    "Fairness metrics": ("wrappers.fairness", "metrics.md#fairness"),
    "Your own metrics": ("metrics.custom metrics.confusion testing", "own-metrics.md"),
    "Settings": ("settings", "own-metrics.md#any-function-of-sums"),
    "Wrappers": ("wrappers", "monitoring.md#wrappers"),
    "Monitor": ("monitoring", "monitoring.md#late-labels"),
    "History": ("history", "history.md"),
    "Tables": ("tables", "tables.md"),
    "Differences and drift": ("decisions metrics.differences", "decisions.md"),
    "Reports": ("reports", "reports.md"),
    "Errors and warnings": ("errors", "accumulators.md#errors-and-warnings"),
    "river": ("integrations.river", "river.md"),
    "Dask": ("integrations.dask", "shards.md#dask"),
    "Spark": ("integrations.spark", "spark.md"),
    "torch": ("integrations.torch", "training.md"),
    "scikit-learn": ("integrations.sklearn", "training.md#scikit-learn"),
    "Prometheus": ("integrations.prometheus", "prometheus.md"),
}
TITLES = {module: title for title, (modules, _) in PAGES.items() for module in modules.split()}

# Their members are listed once, and not again under each subclass.
COMMON_BASES = (sm.Accumulator, sm.Metric, sm.ConfusionMetric, sm.SumMetric, Adapter)

# Its names are described from their source alone, so that the site builds without torch.
NOT_IMPORTED = "streammetrics.integrations.torch"

# Attributes that `__init__` sets, so that the class does not have them.
ATTRIBUTES = {
    sm.Explanation: [field.name for field in dataclasses.fields(sm.Explanation)],
    sm.Monitor: ["offset"],
    Adapter: ["diverged", "metric"],
}

# Wrappers pass these on to a layer inside. Those that can hold no such layer only raise.
ABOUT_INNER_WRAPPERS = {"differences", "overall", "rollup", "truncation"}
ABOUT_INNER_WRAPPERS |= {"mean", "mean_differences", "mean_interval"}
HIDDEN = {
    sm.Comparison: ABOUT_INNER_WRAPPERS - {"differences"},
    sm.Elementwise: ABOUT_INNER_WRAPPERS,
    sm.MultiOutput: ABOUT_INNER_WRAPPERS,
    sm.Rolling: ABOUT_INNER_WRAPPERS,
    sm.Jackknife: {"differences"},
    sm.TimeWindow: {"truncation"},
    Fairness: ABOUT_INNER_WRAPPERS | {"bounds", "interval"},
    Collector: {"collect", "describe", "samples"},  # for the registry to call
}

# The heading of a name or member, and what follows its signature up to the next tag with content.
ENTRY = re.compile(
    r'<h\d id="([^"]+)" class="doc doc-heading">.*?<div class="doc doc-contents[^>]*>\s*(<p>)?',
    re.DOTALL,
)


@event_priority(50)  # before mkdocstrings reads its settings
def on_config(config):
    readme = README.read_text(encoding="utf-8")
    sections = re.split(r"^### (.*)$", readme.partition("\n## Documentation\n")[2], flags=re.M)
    config.nav = [{"Home": "index.md"}]
    for heading, table in zip(sections[1::2], sections[2::2], strict=True):
        links = re.findall(r"^\| \[(.*?)\]\(docs/(.*?)\)", table, flags=re.M)
        config.nav.append({heading: [{title: page} for title, page in links]})
    config.nav.append({"API reference": [{title: address(title)} for title in PAGES]})
    # Describe the package that is imported. A clone's own folder may have no compiled modules.
    handler = config.plugins["mkdocstrings"].config.handlers["python"]
    handler["paths"] = [str(Path(sm.__file__).parents[1])]


def on_files(files, config):
    home = README.read_text(encoding="utf-8").replace("](docs/", "](")
    files.append(File.generated(config, "index.md", content=home))
    for title, names in public_names().items():
        files.append(File.generated(config, address(title), content=reference_page(title, names)))


def on_page_content(html, page, **kwargs):
    if not page.file.src_uri.startswith("api/"):
        return html
    log, entries = get_plugin_logger("reference"), ENTRY.findall(html)
    if not entries:
        log.warning(f"{page.file.src_uri} shows no names, or ENTRY no longer fits its HTML.")
    for name, paragraph in entries:
        if not paragraph:
            log.warning(f"{name} has no docstring. Write one, or add it to HIDDEN in {__file__}.")
    for cls, names in command_names().items():
        # In the heading, since the search ranks that above any text.
        heading = rf'<h2 id="streammetrics\.{cls.__name__}".*?(?=<a [^>]*"headerlink")'
        label = f'<code class="command-name" title="On the command line">-m {names}</code> '
        html = re.sub(heading, rf"\g<0> {label}", html, count=1, flags=re.DOTALL)
    return html


def command_names():
    """How each class can be typed after `-m`."""
    classes = metric_classes()
    names = {cls: name for name, cls in (classes | SHAPES).items()}
    others = SHORT_NAMES | {"rouge_1": "rouge_n", "rouge_2": "rouge_n", "rouge_su": "rouge_s"}
    for other, name in others.items():
        names[classes[name]] += f" | {other}"
    return names


def address(title):
    return f"api/{re.sub(r'[^a-z]+', '-', title.lower())}.md"


def public_names():
    """`{page title: {full name: object}}`."""
    adapters = [f"integrations.{each.name}" for each in pkgutil.iter_modules(integrations.__path__)]
    names = [*adapters, "settings", "testing"]
    modules = [importlib.import_module(f"streammetrics.{name}") for name in names]
    pages = defaultdict(dict)
    for module in [sm, *modules]:
        for name in sorted(module.__all__, key=str.lower):
            public = None if module.__name__ == NOT_IMPORTED else getattr(module, name)
            pages[title_for(public, module)][f"{module.__name__}.{name}"] = public
    return pages


def title_for(public, module):
    if title := TITLES.get(module.__name__.removeprefix("streammetrics.")):
        return title
    _, package, *rest = public.__module__.split(".")
    title = TITLES.get(".".join([package, *rest[:1]])) or TITLES.get(package)
    if title is None:
        raise LookupError(f"{public.__module__} is on no page. Add it to PAGES in {__file__}.")
    return title


def reference_page(title, names):
    ancestors = {base for each in names.values() for base in getattr(each, "__mro__", ())[1:]}
    parts = [f"# {title}", f"[The guide](../{PAGES[title][1]}) explains how to use these."]
    bases = [base.__name__ for base in COMMON_BASES if base in ancestors and base is not Adapter]
    if bases:
        links = ", ".join(f"[`{name}`][streammetrics.{name}]" for name in bases)
        parts.append(
            f"Inherited members are listed under {links}. Beside a metric's class is its name "
            "on [the command line](../command.md)."
        )
    parts += [entry(name, public) for name, public in names.items()]
    if Adapter in ancestors:  # It is not public, but its members are.
        name = f"{Adapter.__module__}.{Adapter.__name__}"
        options = {"show_root_heading": False, "show_root_toc_entry": False, "heading_level": 3}
        parts += ["## Members of every adapter", entry(name, Adapter, **options)]
    return "\n\n".join(parts)


def entry(name, public, **options):
    """What tells mkdocstrings to describe one name."""
    if inspect.isclass(public):
        options["members"] = options["inherited_members"] = members_of(public)
    if public is None:
        options["show_if_no_docstring"] = False
    if public is sm.Explanation:  # Its constructor takes private arguments.
        options["merge_init_into_class"] = False
    return f"::: {name}\n    options: {json.dumps(options)}"


def members_of(cls):
    """Its public methods and attributes, apart from those that are listed under a common base."""
    if issubclass(cls, Exception):
        return []  # Their methods are for the library to build messages with.
    bases = [base for base in COMMON_BASES if base in cls.__mro__[1:]]
    listed = {owner for base in bases for owner in base.__mro__}
    members = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("streammetrics.") and owner not in listed:
            members |= vars(owner)
    shown = {name for name, member in members.items() if is_worth_listing(name, member, cls, bases)}
    shown.update(ATTRIBUTES.get(cls, ()))
    if cls in (sm.Accumulator, sm.Metric):
        types = inspect.get_annotations(cls).items()
        shown.update(name for name, type_ in types if get_origin(type_) is ClassVar)
    shown.difference_update(*(HIDDEN.get(owner, ()) for owner in cls.__mro__))
    return sorted(name for name in shown if name[0] != "_")


def is_worth_listing(name, member, cls, bases):
    if isinstance(member, MethodDescriptorType):  # Each class has a copy of the compiled `update`.
        return sm.Metric not in bases
    if not isinstance(member, FunctionType | classmethod | property):
        return False
    if not any(hasattr(base, name) for base in bases):
        return True
    # An override is listed if it has something to add. A metric's must be its own, since what a
    # family says of `result` may not hold for each of its metrics.
    return bool(member.__doc__) and (sm.Metric not in bases or name in vars(cls))

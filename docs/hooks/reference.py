"""A Griffe extension that shows settings as constructors, and doctests as code."""

import inspect
import pkgutil
import re
import typing

import griffe

import streammetrics

DOCTEST = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)


class Reference(griffe.Extension):
    def on_instance(self, *, obj, **kwargs):
        if obj.docstring:  # Markdown would take `>>>` for a quotation.
            obj.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_function(self, *, func, **kwargs):
        for parameter in func.parameters:
            if parameter.default == "Ellipsis":  # as compiled methods report it
                parameter.default = "..."

    def on_package(self, *, pkg, **kwargs):
        for name in streammetrics.__all__:
            public = getattr(streammetrics, name)
            if inspect.isclass(public) and issubclass(public, streammetrics.Accumulator | tuple):
                described = pkg[name].final_target
                described.set_member("__init__", constructor(public, described))


def constructor(cls, described):
    """The signature of a class's settings, or of a named tuple's fields."""
    settings = [
        griffe.Parameter(
            name,
            annotation=spelled_out(described.all_members[name].annotation),
            kind=griffe.ParameterKind[setting.kind.name.lower()],
            default=None if setting.default is setting.empty else repr(setting.default),
        )
        for name, setting in inspect.signature(cls).parameters.items()
    ]
    receiver = griffe.Parameter("self", kind=griffe.ParameterKind.positional_or_keyword)
    return griffe.Function("__init__", parameters=griffe.Parameters(receiver, *settings))


def spelled_out(annotation):
    """A type variable's bound in place of its name, which would tell a reader nothing."""
    if isinstance(annotation, griffe.ExprName) and "." in annotation.canonical_path:
        named = pkgutil.resolve_name(annotation.canonical_path)
        if isinstance(named, typing.TypeVar) and named.__bound__:
            return re.sub(r"(\w+\.)+", "", inspect.formatannotation(named.__bound__))
    return annotation

"""A Griffe extension that shows settings as constructors, doctests as code, and plain types."""

import inspect
import re

import griffe

import streammetrics

DOCTEST = re.compile(r"^>>> .*(\n.+)*", re.MULTILINE)
AVERAGE = 'Literal["binary", "macro", "micro", "weighted"] | None'
DURATION = "float | datetime.timedelta"

# Internal aliases and type variables, whose names would tell a reader nothing.
SPELLED_OUT = {
    "A": "Accumulator",
    "Array": "numpy.ndarray",
    "Average": AVERAGE,
    "AverageT": AVERAGE,
    "CalendarTime": "str | datetime.date",
    "Duration": DURATION,
    "DurationSetting": DURATION,
    "Every": 'Literal["hour", "day", "week", "month"]',
    "Family": "str",
    "FilePath": "str | os.PathLike",
    "Interval": "tuple[float, float]",
    "Key": "str | int | tuple",
    "Label": "str | int",
    "LeafT": "Metric | Collection",
    "Path": "dict[str, Any]",
    "Record": "dict[str, Any]",
    "Source": "Monitor | Accumulator | list",
    "TemplateT": "Accumulator",
    "Time": "float | datetime.datetime",
}


class Reference(griffe.Extension):
    def on_instance(self, *, obj, **kwargs):
        if obj.docstring:  # Markdown would take `>>>` for a quotation.
            obj.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)

    def on_attribute(self, *, attr, **kwargs):
        if attr.parent.is_class and attr.docstring:
            attr.annotation = spelled_out(attr.annotation)
            if attr.labels == {"instance-attribute"}:  # Do not show how `__init__` computes it.
                attr.value = None

    def on_function(self, *, func, **kwargs):
        func.returns = spelled_out(func.returns)
        for parameter in func.parameters:
            parameter.annotation = spelled_out(parameter.annotation)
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
    if annotation is None:
        return None
    return re.sub(r"\w+", lambda name: SPELLED_OUT.get(name[0], name[0]), str(annotation))

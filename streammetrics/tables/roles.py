"""What a metric needs the values of its truth and its prediction to be read as."""

from streammetrics.forms.form import Form
from streammetrics.forms.queries import QueryForm
from streammetrics.forms.shaped import ShapedForm

NUMBERS, TIMES, SENTENCES = "numbers", "times", "sentences"
LABELS, CLUSTERS, OBJECTS = "labels", "clusters", "objects"

_ROLE_OF = {
    **dict.fromkeys(["number", "scores", "none", "vector", "list"], NUMBERS),
    **dict.fromkeys(["references", "hypothesis", "text"], SENTENCES),
    "label": LABELS,
    "cluster": CLUSTERS,
    "object": OBJECTS,
}


def roles_of(form: Form, *, gathers_queries: bool = False) -> tuple[str, str]:
    if isinstance(form, QueryForm) and not gathers_queries:
        return OBJECTS, OBJECTS
    if isinstance(form, ShapedForm):
        return _ROLE_OF[form.kinds[0] or "none"], _ROLE_OF[form.kinds[1]]
    return _ROLE_OF[form.truth], _ROLE_OF[form.prediction]


def declared_texts(form: Form) -> list[str]:
    """The labels that the settings name with strings. If there are any, all labels are text."""
    return [label for label in form.declared_labels if isinstance(label, str)]


def has_numbered_labels(form: Form) -> bool:
    """Whether the settings rule out text as a label."""
    is_binary = any(rule.binary and rule.reading != "any score" for rule in form.label_rules)
    return (is_binary or bool(form.declared_labels)) and not declared_texts(form)

"""Results in a form that people read: a page, a notebook's summary, and the choice of pictures."""

from collections.abc import Mapping, Sequence

from streammetrics.core.accumulator import Accumulator
from streammetrics.core.files import FilePath, write_atomically
from streammetrics.core.readings import check_confidence
from streammetrics.errors import SettingError
from streammetrics.extras import import_extra
from streammetrics.results.views import Results
from streammetrics.values.scalars import quote


def require_report_extra() -> None:
    """Raise `MissingExtraError` if `to_html` would, so that it is known before a long run."""
    for module in ("jinja2", "matplotlib"):
        import_extra(module, "report")


def to_html(
    accumulator: Accumulator,
    path: FilePath | None = None,
    *,
    title: str | None = None,
    confidence: float = 0.95,
    key_names: Sequence[str] | None = None,
    reference: Accumulator | None = None,
    estimate: Accumulator | None = None,
    before: Accumulator | None = None,
    facts: Mapping[str, object] | None = None,
) -> str:
    """One self-contained page about the results, also written to `path` if there is one.

    `key_names` names the parts of a group's key. `reference` adds drift, and with a `ROCCurve` in
    it estimates the metric `estimate` (`ROCAUC` by default). Segments are tested against `before`
    if it is given, and else against each other. `facts` are listed as they are.

    >>> from streammetrics import MAE
    >>> "<h1>Prices</h1>" in to_html(MAE().update([3, 5], [2, 9]), title="Prices")
    True
    """
    optional = {"reference": reference, "estimate": estimate, "before": before}
    given = {name: value for name, value in optional.items() if value is not None}
    for name, value in ({"accumulator": accumulator} | given).items():
        if not isinstance(value, Accumulator):
            raise SettingError(f"{name} is {quote(value)}, but it must be an accumulator.")
    if estimate is not None and reference is None:
        raise SettingError("estimate needs reference=, a ROCCurve of labelled rows.")
    if key_names is not None and not isinstance(key_names, list | tuple):
        raise SettingError(f"key_names is {quote(key_names)}, but it must be a list of names.")
    if facts is not None and not isinstance(facts, Mapping):
        raise SettingError(f"facts is {quote(facts)}, but it must be a dict of values by name.")
    confidence = check_confidence(confidence)
    require_report_extra()
    from streammetrics.reports.page import Request, render

    request = Request(title, key_names, reference, estimate, before, facts)
    page = render(Results(accumulator, confidence), request)
    if path is not None:
        write_atomically(path, page.encode())
    return page

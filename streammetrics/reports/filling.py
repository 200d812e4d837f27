"""Filling the template with a page's sections."""

import base64
import hashlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from streammetrics.core.locks import new_lock
from streammetrics.errors import StreamMetricsWarning
from streammetrics.extras import import_extra
from streammetrics.reports import wording
from streammetrics.reports.layout import MOST_ROWS, Form, Section, left_out

_TEMPLATES = Path(__file__).with_name("templates")
_ONE_AT_A_TIME = new_lock()  # Warning filters and matplotlib's style are global.


@contextmanager
def drawing() -> Iterator[list[str]]:
    """Sections are made inside it. Afterwards, its list has the warnings for the page."""
    noted: list[str] = []
    with _ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")  # Others, such as of missing glyphs, do not apply.
        warnings.simplefilter("always", StreamMetricsWarning)
        yield noted
    noted += (str(each.message) for each in caught)


def gate_section(verdict: Sequence[str]) -> Section:
    heading, *details = verdict
    more = left_out(min(len(details), MOST_ROWS), len(details), "reasons")
    return Section("Gate", f"{heading} {more}".strip(), items=details[:MOST_ROWS])


def filled(
    title: str,
    totals: Sequence[str],
    sections: Sequence[Section],
    cautions: Sequence[str],
    description: str = "",
    level: str = "",
    origin: Mapping[str, str] | None = None,
    form: Form | None = None,
    is_live: bool = False,
) -> str:
    """`description` names the accumulator, and `level` is that of its intervals."""
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    script += (_TEMPLATES / "live.js").read_text("utf-8") if is_live else ""
    page: str = _template().render(
        title=wording.text(title),
        totals=totals,
        description=description,
        level=level,
        origin={name: wording.text(own) for name, own in (origin or {}).items()},
        cautions=cautions,
        sections=sections,
        style=style,
        script=script,
        form=form,
        policy=_policy(style, script, is_served=is_live or form is not None),
    )
    return page


@cache
def _template() -> Any:
    jinja = import_extra("jinja2", "report")
    environment = jinja.Environment(
        loader=jinja.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def _policy(style: str, script: str, *, is_served: bool) -> str:
    """Only the page's own style and script count, and only a served page reaches its server."""
    style_hash, script_hash = (
        base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
        for code in (style, script)
    )
    server = "'self'; connect-src 'self'" if is_served else "'none'"
    return (
        f"default-src 'none'; img-src data:; style-src 'sha256-{style_hash}'; "
        f"script-src 'sha256-{script_hash}'; base-uri 'none'; form-action {server}"
    )

import pytest

from streammetrics.reports import charts


@pytest.fixture
def _undrawn(monkeypatch):
    """Drawing takes most of a page's time."""
    monkeypatch.setattr(charts, "_image", lambda panel, width: "")

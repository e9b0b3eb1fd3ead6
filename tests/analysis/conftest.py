import pytest

from pipeline.analysis import outputs


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of tables alone: drawing takes most of a report's time."""
    monkeypatch.setattr(outputs, "_study_figures", lambda report, palette: {})

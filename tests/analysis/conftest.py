import pytest

from pipeline.analysis import outputs, report


@pytest.fixture
def no_figures(monkeypatch):
    """For tests of tables alone: drawing takes most of a report's time."""
    monkeypatch.setattr(outputs, "_study_figures", lambda report, palette: {})
    monkeypatch.setattr(report, "profile_figures", lambda analysis, cache: {})

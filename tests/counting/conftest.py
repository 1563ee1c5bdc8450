import pytest

from threshcap.solver.counting.arrangements import chambers


@pytest.fixture(autouse=True)
def small_arrangements_reach_the_kernel(monkeypatch):
    """Plain Python would take most of these. tests/checker holds that path to other methods."""
    monkeypatch.setattr(chambers, "is_sooner_uncompiled", lambda *_: False)

import pytest

from threshcap.proofs.answers import bounds


@pytest.fixture(autouse=True)
def arguments_alone(monkeypatch):
    """An exact count would hide a wrong argument. tests/counting/test_quick_counts.py has those."""
    monkeypatch.setattr(bounds, "quick_count", lambda *_: None)

import pytest

from gadak.forecast import simulate


@pytest.fixture(autouse=True)
def fewer_trials(monkeypatch):
    monkeypatch.setattr(simulate, "TRIALS", 100)

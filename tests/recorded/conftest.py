"""Tests against real payloads and an independent stand-in for Jira, kept beside the checkout."""

import importlib
from contextlib import ExitStack

import pytest

from tests.support.generated import ROOT
from tests.support.mirror import Mirror

SHARED = ROOT.parent / "shared"


@pytest.fixture(autouse=True)
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the recordings in ../shared")
    return SHARED


@pytest.fixture
def replay(shared, monkeypatch):
    monkeypatch.syspath_prepend(shared)
    return importlib.import_module("replay")


@pytest.fixture
def recorded(replay, shared, tmp_path):
    """Serves a recorded site on loopback, and returns it with a mirror that is not yet synced."""
    with ExitStack() as servers:

        def start(name, **options):
            site = replay.Site.load(shared / "corpus" / name, **options)
            url = servers.enter_context(replay.serve(site))
            return site, Mirror(tmp_path / f"{name}-{site.cloud}.db", url)

        yield start

"""Tests against real payloads and an independent stand-in for Jira, kept beside the checkout."""

import importlib
import os
import shutil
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


@pytest.fixture
def real_mirror(recorded, tmp_path, tmp_path_factory):
    """Returns a copy of a recorded site's mirror, which is synced once for all tests."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which the workers of one run share

    def copy(name, cloud=False):
        kept = folder / f"recorded-{name}-{cloud}.db"
        if not kept.exists():
            _, mirror = recorded(name, cloud=cloud)
            mirror.sync()
            mirror.path.replace(kept)  # in one step, since another worker may be looking
        return Mirror(shutil.copy(kept, tmp_path / f"{name}.db"))

    return copy

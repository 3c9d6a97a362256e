import os
import shutil
import sqlite3
from contextlib import ExitStack, closing

import pytest
import respx
from hypothesis import HealthCheck, settings

from gadak.base import mirror_file, worker
from gadak.base.memory import reduce_garbage_collection
from gadak.sources.http import network
from gadak.sources.http.client import Pause
from gadak.store import upgrade
from tests.support.cloud import CloudServer
from tests.support.datacenter import DataCenterServer
from tests.support.generated import DEMO_DB
from tests.support.mirror import Mirror
from tests.support.site import Site

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

TOKEN = "a-good-token"
MEMORY_DISK = "/dev/shm"


def pytest_configure():
    reduce_garbage_collection()
    # Otherwise each process that a test starts would compile gadak again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # In memory, a commit waits for no disk. `--basetemp` chooses another place.
    if os.access(MEMORY_DISK, os.W_OK) and shutil.disk_usage(MEMORY_DISK).free > 2**31:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)


@pytest.fixture(scope="session", autouse=True)
def copied_empty_mirrors():
    """Make an empty mirror once for each schema, and copy it whenever gadak creates another."""
    create_tables, made = upgrade.create_tables, {}

    def copy_tables(db):
        [(page_size,)] = db.execute("PRAGMA page_size")
        key = upgrade.schema_script(), mirror_file.VERSION, page_size
        if key not in made:
            empty = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            stack.enter_context(closing(empty)).execute(f"PRAGMA page_size = {page_size}")
            create_tables(empty)
            made[key] = empty
        made[key].backup(db)

    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setattr(upgrade, "create_tables", copy_tables)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own mirror, login or proxy."""
    for name in list(os.environ):
        is_ours = name.startswith(("JIRA_", "CONFLUENCE_", "MODE_", "GADAK_"))
        if is_ours or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("GADAK_HOME", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def configure(home):
    """Writes the default config."""
    return lambda text: (home / "config.toml").write_text(text, encoding="utf-8")


@pytest.fixture
def waits(monkeypatch):
    """Back-offs take no time. This lists how long each would have been."""
    asked = []

    def skip(pause, seconds):
        asked.append(seconds)
        pause._until = 0.0

    monkeypatch.setattr(Pause, "sleep", skip)
    return asked


@pytest.fixture
def site(request):
    """In Korean: `@pytest.mark.parametrize("site", ["ko"], indirect=True)`."""
    return Site(language=getattr(request, "param", "en"))


@pytest.fixture(params=["cloud", "datacenter"])
def dialect(request):
    """For one dialect alone: `@pytest.mark.parametrize("dialect", ["cloud"])`."""
    return request.param


@pytest.fixture
def router(monkeypatch, waits):
    """Catches every request, so that none leaves the process."""
    # Loading the real certificates takes longer than a small sync.
    monkeypatch.setattr(network, "tls_context", lambda _certificate: network.no_trust())
    with respx.mock(assert_all_called=False) as router:
        yield router


@pytest.fixture
def server(site, dialect, router, monkeypatch):
    """`site` behind respx, with a good login in the environment."""
    server = (CloudServer if dialect == "cloud" else DataCenterServer)(site, token=TOKEN)
    monkeypatch.setenv("JIRA_API_TOKEN", TOKEN)
    if dialect == "cloud":
        monkeypatch.setenv("JIRA_USER", "me@example.com")
    router.route().mock(side_effect=server)
    return server


@pytest.fixture
def mirror(server, tmp_path):
    return Mirror(tmp_path / "mirror.db", server.url)


@pytest.fixture
def demo(tmp_path):
    """A copy of examples/demo.db."""
    return Mirror(shutil.copy(DEMO_DB, tmp_path / "demo.db"))


@pytest.fixture
def usual_umask():
    """New files are readable by everyone, unless gadak sees to it."""
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def second_process(monkeypatch):
    """Even a little work goes to a second process, from the first job on."""
    expect = worker.Worker.expect

    def expect_and_wait(self, *args):
        expect(self, *args)
        self._started.result()

    monkeypatch.setattr(worker, "MIN_ITEMS_FOR_A_PROCESS", 1)
    monkeypatch.setattr(worker, "_cores", lambda: 2)
    monkeypatch.setattr(worker.Worker, "expect", expect_and_wait)

import os
import shutil

import pytest
import respx
from hypothesis import HealthCheck, settings

from gadak.sources.http import network
from gadak.sources.http.client import Pause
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

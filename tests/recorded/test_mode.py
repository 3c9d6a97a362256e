import httpx
import pytest

from tests.support.mirror import Mirror

API = "/api/acryltest"
FILES = {
    f"{API}/spaces": "spaces",
    f"{API}/spaces/75737b70402e/reports": "reports_75737b70402e",
    f"{API}/reports/9d2da37fa91e/queries": "queries",
    f"{API}/reports/9d2da37fa91e/queries/6e26a9f3d4e2/charts": "charts",
    "/api/modeuser": "user",
}


@pytest.fixture
def mirror(shared, router, monkeypatch, tmp_path):
    def answer(request):
        if not (name := FILES.get(request.url.path)):
            return httpx.Response(404)
        name = name if request.url.params.get("page", "1") == "1" else "final_page"
        return httpx.Response(200, content=(shared / f"corpus/mode/{name}.json").read_bytes())

    router.route(host="app.mode.com").mock(side_effect=answer)
    monkeypatch.setenv("MODE_API_TOKEN", "a-token")
    monkeypatch.setenv("MODE_API_SECRET", "a-secret")
    return Mirror(tmp_path / "mirror.db")


def test_the_recorded_workspace(mirror, configure):
    configure('[mode]\nworkspace = "acryltest"')
    result = mirror.run("sync")
    assert result.code == 1
    assert "The space Personal could not be listed" in result.err
    url = "https://app.mode.com/acryltest/reports/9d2da37fa91e"
    assert mirror.rows("select title, author, url from items") == [
        ("Report 1", "Example User", url)
    ]
    assert mirror.rows(
        "select group_name, owner_email, edited_at, last_run_state, last_success_at, views,"
        " views_30d from dashboards"
    ) == [
        (
            "AcrylTest",
            "modeuser@example.com",
            "2021-12-10T23:12:51.156Z",
            None,
            "2021-12-10T23:12:53.142Z",
            6,
            None,
        )
    ]
    charts = mirror.rows("select title, type from dashboard_charts")
    assert charts == [("Customer Staff Table", "table")]
    assert (mirror.search("staff"), mirror.search("rental")) == (["9d2da37fa91e"], [])

    configure('[mode]\nworkspace = "acryltest"\nexclude_spaces = "157933cc1168"')
    assert mirror.run("sync").code == 0

"""Which issues are mirrored, and saying so when that changes."""

import pytest

from tests.support.mirror import gadak


@pytest.fixture(autouse=True)
def saved(site):
    site.create("NMB", "On the board", labels="live")
    site.create("NMB", "In no column", labels="live", status="Backlog")
    site.create("NMB", "Not in the sub-query")
    site.create("OPS", "Elsewhere", labels="live")
    board = site.board("NMB", "kanban")
    board.name, board.sub_query, board.columns = "Payments", "labels = live", {"New": ["10000"]}
    return site.add_filter("Live work", "labels = live ORDER BY Rank", favourite=True)


LIVE = {"NMB-1", "NMB-2", "OPS-1"}


@pytest.mark.parametrize(
    ("args", "keys"),
    [
        (["--filter", "live WORK"], LIVE),
        (["--filter", "{id}", "--project", "OPS"], {"OPS-1"}),
        (["--filter", "{url}/issues/?filter={id}"], LIVE),
        (["--jql", "{url}/issues/?jql=project%20%3D%20OPS"], {"OPS-1"}),
        (["--board", "payments"], {"NMB-1", "NMB-3"}),
        (["--jql", "{url}/secure/RapidBoard.jspa?rapidView=1"], {"NMB-1", "NMB-3"}),
    ],
)
def test_a_filter_board_or_link_sets_the_scope(mirror, saved, args, keys):
    mirror.sync(*(arg.format(id=saved.id, url=mirror.url) for arg in args))
    assert mirror.keys() == keys
    assert mirror.run("verify", "--url", mirror.url).code == 0


@pytest.mark.parametrize("dialect", ["cloud"])
def test_the_config_can_hold_it_and_status_names_it(mirror, configure, saved):
    configure(f"[jira]\nfilter = {saved.id}")
    mirror.sync()
    assert f'filter {saved.id} "Live work"; jql labels = live' in mirror.run("status").out
    assert "scope" not in mirror.try_sync().err


def test_a_link_gives_the_site_if_none_is_set(mirror, saved):
    result = mirror.run("sync", "--filter", f"{mirror.url}/issues/?filter={saved.id}")
    assert (result.code, mirror.keys()) == (0, LIVE)


@pytest.mark.parametrize("dialect", ["cloud"])
def test_an_edit_to_the_filter_is_announced_and_followed_at_once(mirror, saved):
    mirror.sync("--filter", saved.id)
    saved.jql = "project = OPS"
    result = mirror.try_sync("--filter", saved.id)
    assert "labels = live] to [" in result.err
    assert (result.code, mirror.keys()) == (0, {"OPS-1"})


@pytest.mark.parametrize("args", [("--jql", "labels = live"), ("--project", "NMB")])
@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_plain_sync_says_that_it_widens_the_scope(mirror, args):
    assert "scope" not in mirror.try_sync(*args).err
    assert f"{args[1]}] to [all that the account sees]" in mirror.try_sync().err


@pytest.mark.parametrize(
    ("page", "words"),
    [("/issues/?filter=123", "filter 123"), ("/issues/?jql=labels%3Dlive", "--jql")],
)
@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_selection_in_the_address_is_not_dropped_in_silence(mirror, page, words):
    result = mirror.run("sync", "--url", mirror.url + page)
    assert (result.code, len(mirror.keys())) == (0, 4)
    assert words in result.err


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["--filter", "Live wor"], 1, "Did you mean Live work?"),
        (["--filter", "404"], 1, "no filter 404"),
        (["--filter", "Twin"], 2, "More than one filter"),
        (["--filter", " "], 2, "--filter is empty"),
        (["--board", "9"], 1, "no board 9"),
        (["--board", "Payments"], 1, "not shared"),
        (["--filter", "https://other.example/issues/?filter=1"], 2, "leads to https://other"),
    ],
)
@pytest.mark.parametrize("dialect", ["cloud"])
def test_what_cannot_be_found_is_named_and_nothing_is_synced(site, mirror, args, code, words):
    site.board("NMB", "kanban").filter.listed = False
    for _ in range(2):
        site.add_filter("Twin", "labels = a", favourite=True)
    result = mirror.try_sync(*args)
    assert (result.code, words in result.err) == (code, True), result.err
    assert not mirror.path.exists() or mirror.keys() == set()


def test_they_are_for_jira_only():
    assert gadak("sync", "--source", "mode", "--board", "1").code == 2


@pytest.mark.parametrize("dialect", ["cloud"])
def test_a_board_keeps_the_finished_work_that_its_sub_query_hides(mirror, site):
    released = site.create("NMB", "Released").transition("Done")
    board = site.board("NMB", "kanban")
    board.columns = {"New": ["10000"], "Done": [released.status.id]}
    mirror.sync("--board", "Payments")
    assert mirror.keys() == {"NMB-1", "NMB-3", released.key}
    result = mirror.run("sql", "--no-header", "--board", "Payments", "select count(*) from issues")
    assert result.lines == ["2"] and "scope" not in result.err

import httpx

from tests.support.faults import populate


def test_differences_with_the_site_are_listed_and_nothing_is_changed(mirror, site):
    edited, deleted, _ = populate(site, 3)
    mirror.sync()
    assert mirror.run("verify", "--url", mirror.url).code == 0
    edited.edit(summary="Changed")
    deleted.delete()
    site.create("NMB", "New")
    before = mirror.dump(skip=())
    result = mirror.run("verify", "--url", mirror.url)
    assert result.code == 1
    assert sorted(result.lines[1:]) == ["NMB-1\tchanged", "NMB-2\tgone", "NMB-4\tmissing"]
    assert mirror.dump(skip=()) == before


def test_it_keeps_to_the_scope_of_the_mirror(mirror, site):
    populate(site, 1)
    site.create("OPS", "Elsewhere")
    mirror.sync("--project", "NMB")
    assert mirror.run("verify", "--url", mirror.url).code == 0


def test_a_site_that_is_down_is_no_success(mirror, server, site):
    populate(site, 1)
    mirror.sync()
    server.before = lambda _: httpx.Response(503)
    result = mirror.run("verify", "--url", mirror.url)
    assert result.code == 1
    assert "HTTP 503" in result.err


def test_a_damaged_index_is_found_and_the_advice_mends_it(mirror, site):
    populate(site, 1)
    mirror.sync()
    mirror.rows("insert into items_fts (items_fts) values ('delete-all')")
    result = mirror.run("verify", "--url", mirror.url)
    assert result.code == 1
    assert "gadak rederive" in result.out
    mirror.run("rederive")
    assert mirror.run("verify", "--url", mirror.url).code == 0


def test_a_damaged_file_is_found(demo):
    page = demo.value("select rootpage from sqlite_schema where name = 'comments'")
    size = demo.value("pragma page_size")
    with open(demo.path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    result = demo.run("verify")
    assert result.code == 1
    assert "file: " in result.out

import httpx


def test_age_scope_counts_and_the_last_error(mirror, server, site):
    site.create("NMB", "One").comment("Hello")
    mirror.sync("--project", "nmb")
    mirror.rows(
        "update sync_state set last_sync_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-3 days')"
    )
    server.before = lambda _: httpx.Response(503)
    mirror.try_sync()
    shown = mirror.run("status").out
    for part in ("is stale", "Last sync:  3 days ago", "projects NMB", "1 comments", "HTTP 503"):
        assert part in shown
    server.before = None
    mirror.sync()
    found = mirror.run("status", "--json").json
    assert (found["warning"], found["sources"][0]["last_error"]) == (None, None)
    assert found["counts"]["issues"] == 1


def test_a_first_sync_that_failed_claims_no_scope(mirror, server):
    server.before = lambda _: httpx.Response(503)
    mirror.try_sync("--project", "NMB")
    shown = mirror.run("status").out
    assert "Scope:      not known yet" in shown and "none has finished" in shown


def test_a_status_with_no_category_is_listed_until_it_is_settled(mirror, site, configure):
    retired = site.add_status("Retired", "done")
    site.create("NMB", "One").transition(retired).transition("To Do")
    retired.listed = False
    mirror.sync()
    assert f'"{retired.id}" = ' in mirror.run("status").out
    configure(f'[statuses]\n"{retired.id}" = "done"')
    mirror.sync()
    assert mirror.run("status", "--json").json["statuses_without_category"] == []


def test_max_age_fails_on_an_old_mirror_and_on_a_failed_sync(mirror, server, site):
    site.create("NMB", "One")
    mirror.sync()
    mirror.rows(
        "update sync_state set last_sync_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-90 minutes')"
    )
    codes = [mirror.run("status", "--max-age", age).code for age in ("2h", "1h", "soon")]
    assert codes == [0, 1, 2]
    server.before = lambda _: httpx.Response(503)
    mirror.try_sync()
    result = mirror.run("status", "--max-age", "2h", "--json")
    assert result.code == 1 and "HTTP 503" in result.err and result.json["sources"]
    server.before = None
    mirror.sync()
    assert mirror.run("status", "--max-age", "1min").code == 0

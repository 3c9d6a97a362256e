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

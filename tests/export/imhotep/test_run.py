import re

import httpx
import pytest

URL = "https://iupload.example/repository/prod/index"
pytestmark = pytest.mark.parametrize("dialect", ["datacenter"])


class Iupload:
    """Notes the name of each file that it accepts, and refuses the one named `refused`."""

    def __init__(self):
        self.names, self.refused = [], None

    def __call__(self, request):
        name = re.search(rb'filename="jira(\w+)_202601(\d\d)', request.read())
        short = f"{name[1].decode()} {int(name[2])}"
        if short != self.refused:
            self.names.append(short)
        return httpx.Response(200, json={"success": short != self.refused})


@pytest.fixture
def iupload(site, mirror, server, router, configure):
    """A mirror with an issue created on each of 1 to 5 January, synced on the 6th."""
    for day in range(1, 6):
        site.create("A", "One", at=f"2026-01-0{day}T12:00")
    mirror.sync()
    synced_on(mirror, 6)
    configure(f'[export.upload]\nurl = "{URL}"')
    service = Iupload()
    router.route().mock(side_effect=service)
    return service


def synced_on(mirror, day):
    mirror.rows("update sync_state set watermark = ?", f"2026-01-0{day}T07:00:00.000Z")


def upload(mirror, today, *flags):
    return mirror.run("export", "tsv", "--upload", "--end", f"2026-01-0{today}", *flags).code


def test_each_missed_day_gets_its_actions_and_its_snapshot(mirror, iupload):
    assert upload(mirror, 2) == 0
    iupload.names.clear()
    assert upload(mirror, 4, "--catch-up") == 0
    assert iupload.names == ["actions 2", "issues 3", "actions 3", "issues 4"]


def test_a_failed_upload_is_where_the_next_run_starts(mirror, iupload):
    iupload.refused = "issues 2"
    assert upload(mirror, 2, "--catch-up") == 1
    iupload.refused = "actions 3"
    assert upload(mirror, 5, "--catch-up") == 1
    assert iupload.names == ["actions 1", "actions 1", "issues 2", "actions 2", "issues 3"]
    iupload.names, iupload.refused = [], None
    assert upload(mirror, 5, "--catch-up", "--only", "actions") == 0
    assert iupload.names == ["actions 3", "actions 4"]


def test_days_that_no_sync_has_covered_wait(mirror, iupload):
    flags = "--catch-up", "--only", "actions"
    synced_on(mirror, 2)
    assert upload(mirror, 4, "--start", "2026-01-01", *flags) == 1
    assert iupload.names == ["actions 1"]
    synced_on(mirror, 5)
    assert upload(mirror, 5, *flags) == 0
    assert iupload.names == ["actions 1", "actions 2", "actions 3", "actions 4"]


@pytest.mark.parametrize(("today", "synced"), [(2, 6), (5, 6), (4, 3)])
def test_an_old_a_later_or_an_incomplete_day_does_not_count(mirror, iupload, today, synced):
    upload(mirror, 3, "--only", "actions")
    synced_on(mirror, synced)
    upload(mirror, today, "--only", "actions")
    synced_on(mirror, 6)
    iupload.names.clear()
    upload(mirror, 6, "--catch-up", "--only", "actions")
    assert iupload.names == ["actions 3", "actions 4", "actions 5"]


def test_a_damaged_log_is_named(mirror, iupload):
    mirror.path.with_name("mirror.db-uploads.json").write_text("{")
    result = mirror.run("export", "tsv", "--upload", "--catch-up")
    assert (result.code, iupload.names) == (1, [])
    assert "mirror.db-uploads.json, the log of uploads, is damaged" in result.err


def test_an_issue_that_lost_its_payload_stops_the_upload(mirror, iupload):
    mirror.rows("delete from issue_payloads")
    result = mirror.run("export", "tsv", "--upload", "--end", "2026-01-02")
    assert (result.code, iupload.names) == (1, [])
    assert "A-1 lost its payload" in result.err

import base64
import email
import gzip
from pathlib import Path

import httpx
import pytest

URL = "https://iupload.example/repository/prod/index"
PASSWORD = "open-sesame"
GOOD = httpx.Response(200, json={"success": True, "errors": None, "body": None})


def refusal(status):
    return httpx.Response(status, json={"success": False, "errors": {"message": f"No {PASSWORD}"}})


@pytest.fixture
def upload(demo, router):
    """Exports three days, of which only the last has rows."""
    day = demo.value("select date(min(created_at), '-6 hours') from issues_full")
    start = demo.value("select date(?, '-2 days')", day)
    end = demo.value("select date(?, '+1 day')", day)

    def run(*args, replies=(GOOD,), url=URL, user="me", more=""):
        text = f"iupload.url={url}\niupload.username={user}\niupload.password={PASSWORD}\n{more}"
        Path("a.properties").write_text(text)
        router.post(f"{URL}/jiraactions/file/").mock(side_effect=list(replies))
        window = "-s", start, "-e", end, "--only", "actions"
        result = demo.run("export", "tsv", "-p", "a.properties", *window, *args)
        assert PASSWORD not in result.err
        return result

    return run


def kept():
    return sorted(Path().rglob("jiraactions_*"))


@pytest.mark.parametrize("flags", [(), ("--gzip",)])
def test_each_attempt_sends_the_whole_file_and_days_without_rows_are_not_sent(
    upload, router, flags
):
    result = upload("--upload", "--out", "out", *flags, replies=[refusal(500), GOOD])
    assert result.code == 0
    *_, file = kept()
    assert (len(kept()), len(router.calls)) == (3, 2)
    rows = gzip.decompress(file.read_bytes()) if flags else file.read_bytes()
    for request, _ in router.calls:
        head = f"Content-Type: {request.headers['Content-Type']}\n\n".encode()
        [part] = email.message_from_bytes(head + request.content).get_payload()
        assert part.get_param("name", header="Content-Disposition") == "file"
        assert part.get_filename() == file.name.removesuffix(".gz") + ".gz"
        assert gzip.decompress(part.get_payload(decode=True)) == rows
        assert int(request.headers["Content-Length"]) == len(request.content)
        assert base64.b64decode(request.headers["Authorization"][6:]).decode() == f"me:{PASSWORD}"


@pytest.mark.parametrize(("status", "attempts"), [(200, 1), (401, 1), (404, 1), (500, 5)])
def test_a_failure_exits_with_1_and_keeps_the_files(upload, router, status, attempts):
    result = upload("--upload", replies=[refusal(status)] * 5)
    assert (result.code, len(router.calls), len(kept())) == (1, attempts, 3)
    assert "0 of 1 files were sent" in result.err


@pytest.mark.parametrize(("more", "left"), [("", 0), ("retain.tsv=true", 3)])
def test_files_go_after_an_upload_unless_retained(upload, more, left):
    assert upload("--upload", more=more).code == 0
    assert len(kept()) == left


def test_nothing_is_sent_or_deleted_without_the_flag(upload, router):
    assert "--upload does that" in upload().err
    assert (len(router.calls), len(kept())) == (0, 3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": ""}, "needs iupload.url"),
        ({"url": f"https://me:{PASSWORD}@iupload.example"}, "has a login in it"),
        ({"url": "iupload.example"}, "must start with https://"),
        ({"url": "http://iupload.example"}, "not HTTPS"),
        ({"user": ""}, "both a user and a password"),
        ({"more": "indexname=jira2"}, "cannot index the dataset jira2"),
    ],
)
def test_bad_settings_stop_it_before_any_work(upload, router, settings, cause):
    result = upload("--upload", **settings)
    assert result.code
    assert cause in result.err
    assert not router.calls
    assert not kept()

import pytest

from gadak.text.mentions import find_mentions


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See NMB-1, (OPS_2-30).", ["issue NMB-1 text", "issue OPS_2-30 text"]),
        ("NMB-1에서 발생", ["issue NMB-1 text"]),
        ("nmb-1 xNMB-1 NMB-1x NMB-0 NMB-1.2 NMB-", []),
        ("https://any.example/jira/browse/NMB-1?focusedId=3", ["issue NMB-1 url"]),
        ("https://any.example/browse/nmb-1", ["issue NMB-1 url"]),
        ("NMB-1 /browse/NMB-1 NMB-1", ["issue NMB-1 url"]),
        ("https://any.example/browse/NMB", []),
        ("https://any.example/wiki/spaces/~ana/pages/42/Runbook", ["page 42 url"]),
        ("https://any.example/pages/viewpage.action?pageId=42#top", ["page 42 url"]),
        ("https://any.example/pages/42", []),
        ("https://any.example/?homepageId=42", []),
    ],
)
def test_find_mentions(text, found):
    assert [f"{kind} {key} {via}" for (kind, key), via in find_mentions(text).items()] == found

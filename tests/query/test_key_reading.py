import pytest

from gadak.base.errors import GadakError
from gadak.query import key_reading


def read_keys(text):
    return key_reading.read_keys(text, lambda key: key.startswith(("NMB-", "MY_APP-")))


@pytest.mark.parametrize(
    "text",
    [
        "nmb-7, NMB-3",
        "key\nNMB-7\nNMB-3\n",
        'key\tsummary\nNMB-7\t"Undo NMB-1\nNMB-3\tCrash\n',
        "epic_key\tsummary\tKey\r\nNMB-1\tNMB-2\tNMB-7\r\n\r\nNMB-1\tCrash\tNMB-3\r\n",
        "NMB-7\tUndo NMB-1 now\nNMB-3\tCrash\n",
        'NMB-7,"Undo NMB-1, then retry"\nNMB-3,A crash\n',
        '\ufeffSummary;Issue key\r\n"Two\r\nlines";NMB-7\r\nNMB-1;NMB-3\r\n',
        'summary,key\n"Undo, NMB-1",NMB-7\nCrash,NMB-3\n',
        '{"summary": "Undo NMB-1", "key": "NMB-7"}\n\n{"key": null}\n{"key": "NMB-3"}\n',
        '{"blocker_key": "NMB-7", "n": 1}\n{"blocker_key": "NMB-3", "n": 2}\n',
        "https://example.com/browse/NMB-7 NMB-3",
        "epic_key,issue_key\nNMB-1,NMB-7\nNMB-2,NMB-3\n",
        "issue_key\nNMB-7\nNMB-3\n",
        "epic\nNMB-7\nNMB-3\n",
        "epic\tsummary\nNMB-7\tUndo NMB-1\nNMB-3\tCrash\n",
        "NMB-7: fix(NMB-3):",
        "feature/nmb-7-retry_NMB-3_twice",
        "1a2b3c4 NMB-7: read UTF-8, api key\n5d6e7f8 Merge 'fix_nmb-3' for NMB-2.1\n",
        "Fix NMB-7, NMB-3",
    ],
)
def test_only_the_keys_of_rows_are_read(text):
    assert read_keys(text) == ["NMB-7", "NMB-3"]


def test_a_mistyped_key_is_kept_so_that_it_is_reported():
    assert read_keys("NMB-7,NMB3") == ["NMB-7", "NMB3"]


def test_a_project_may_have_an_underscore():
    assert read_keys("fix_my_app-4_retry") == ["MY_APP-4"]


@pytest.mark.parametrize("header", ["key\tsummary", "issue_key", "Issue key", "epic"])
def test_a_header_alone_has_no_keys(header):
    assert read_keys(f"{header}\n") == []


@pytest.mark.parametrize("text", ['{"summary": "NMB-1"}', '{"key": "NMB-1"', '{"key": 1}\n[2]'])
def test_json_without_keys_is_refused(text):
    with pytest.raises(GadakError, match="one object with a `key`"):
        read_keys(text)

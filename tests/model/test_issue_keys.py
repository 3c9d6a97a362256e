from gadak.model.issue_keys import is_issue_key, is_likely_issue_key, project_of, split_issue_key


def test_only_a_whole_key_in_capitals_is_a_key():
    assert all(map(is_issue_key, ["NMB-1", "OPS_2-30", "X-1"]))
    assert not any(map(is_issue_key, ["nmb-1", "NMB-", "2FA-1", "NMB-1 ", "NMB-1\n", "NMB-1x"]))


def test_a_key_splits_into_project_and_number():
    assert split_issue_key("OPS_2-30") == ("OPS_2", "30")
    assert project_of("OPS_2-30") == "OPS_2"


def test_prose_has_words_that_only_look_like_keys():
    assert list(filter(is_likely_issue_key, ["NMB-10", "X-1", "NMB-007"])) == ["NMB-10"]

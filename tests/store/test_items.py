import pytest

ELSEWHERE = "https://elsewhere.example"


def refs(mirror, key):
    query = """
        select target_kind || ' ' || target_key || ' ' || via
        from item_refs join items on items.id = item_id where key = ? order by 1
    """
    return mirror.column(query, key)


def hidden_link(dialect, url):
    if dialect == "datacenter":
        return f"[this|{url}]"
    text = {"type": "text", "text": "this", "marks": [{"type": "link", "attrs": {"href": url}}]}
    return {"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": [text]}]}


def test_what_counts_as_a_reference(site, mirror, dialect):
    # On Cloud, the fake site makes a smart card of each pasted issue or page.
    cases = [
        ("Like OPS-1, OPS-1", ["issue OPS-1 text"]),
        ("OPS-999 is absent", ["issue OPS-999 text"]),
        ("UTF-8, SHA-256, OP-1 and OPSX-1", []),
        (f"{ELSEWHERE}/browse/FAR-3", ["issue FAR-3 url"]),
        (f"OPS-1 is {ELSEWHERE}/browse/OPS-1", ["issue OPS-1 url"]),
        (f"{ELSEWHERE}/wiki/spaces/ENG/pages/42/Runbook", ["page 42 url"]),
        (f"{ELSEWHERE}/pages/viewpage.action?pageId=43", ["page 43 url"]),
        (hidden_link(dialect, f"{ELSEWHERE}/browse/OPS-1"), ["issue OPS-1 url"]),
    ]
    site.create("OPS", "Target")
    expected = {}
    for text, found in cases:
        expected[site.create("NMB", "In the body", description=text).key] = found
        expected[site.create("NMB", "In a comment").comment(text).key] = found
    both = site.create("NMB", "In both", description=f"{ELSEWHERE}/browse/OPS-1").comment("OPS-1")
    expected[both.key] = ["issue OPS-1 url"]
    mirror.sync()
    assert {key: refs(mirror, key) for key in expected} == expected
    assert mirror.run("rederive").code == 0
    assert {key: refs(mirror, key) for key in expected} == expected


def test_a_bare_key_counts_while_its_project_is_in_the_mirror(site, mirror):
    site.create("NMB", "Early", description="Waits for OPS-7")
    site.advance(days=2)
    site.create("NMB", "Later work")  # so that the next sync has no cause to fetch NMB-1
    mirror.sync()
    assert refs(mirror, "NMB-1") == []
    only = site.create("OPS", "The project arrives")
    mirror.sync()
    assert refs(mirror, "NMB-1") == ["issue OPS-7 text"]
    only.delete()
    mirror.sync("--full", "--allow-removal")
    assert refs(mirror, "NMB-1") == []


def test_a_moved_issue_is_one_target_and_never_its_own(site, mirror):
    site.create("NMB", "Points at it", description=f"{ELSEWHERE}/browse/NMB-2 and OPS-1")
    site.advance(days=2)
    moved = site.create("NMB", "Moves", description=f"NMB-2, {ELSEWHERE}/browse/NMB-2, NMB-1")
    mirror.sync()
    assert refs(mirror, "NMB-2") == ["issue NMB-1 text"]
    moved.move("OPS").comment("Now OPS-1")
    mirror.sync()
    assert refs(mirror, "OPS-1") == ["issue NMB-1 text"]
    assert refs(mirror, "NMB-1") == ["issue OPS-1 url"]


@pytest.mark.parametrize("dialect", ["cloud"])
def test_references_follow_the_text_and_outlive_their_target(site, mirror):
    source = site.create("NMB", "Source", description="NMB-2 and NMB-8").comment("NMB-9")
    target = site.create("NMB", "Target", description="NMB-1")
    mirror.sync()
    source.edit(description="NMB-2").delete_comment()
    target.delete()
    mirror.sync("--full", "--allow-removal")
    assert mirror.rows("select target_key, via from item_refs") == [("NMB-2", "text")]

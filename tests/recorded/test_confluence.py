from gadak.sources.confluence.payloads import ResultsPage, WikiContent, convert


def sample(shared, name):
    return (shared / "corpus" / "samples" / f"confluence-server-{name}.json").read_bytes()


def test_a_real_page(shared):
    content = WikiContent.model_validate_json(sample(shared, "content-1-v2"))
    page = convert(content, [], "https://wiki.example").page
    assert page.version == 2
    assert page.item.url.startswith("https://wiki.example/display/DEV/Steady+State")
    assert "Iteration\nGet Linux Foundation ID\nSet up Ubuntu" in page.item.body_text


def test_a_real_listing(shared):
    listing = ResultsPage.model_validate_json(sample(shared, "contents"))
    assert [(p.id, p.parent_id) for p in map(WikiContent.read, listing.results)] == [
        ("1", "128548921"),
        ("2", None),
    ]
    assert "start=2" in listing.next

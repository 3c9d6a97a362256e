import sys

from tests.support.mirror import gadak


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    result = gadak("mcp")
    assert (result.code, result.out) == (1, "")
    assert "'.[mcp]'" in result.err and "git+URL" in result.err

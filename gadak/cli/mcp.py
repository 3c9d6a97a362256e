from gadak.base import mirror_file
from gadak.base.errors import GadakError
from gadak.cli import options


def mcp(db: options.Db = None) -> None:
    """Serve the mirror to an agent over MCP, on stdin and stdout. It cannot write."""
    try:
        import mcp.server.mcpserver  # noqa: F401
    except ImportError as error:
        raise GadakError(
            f"`gadak mcp` needs the extra `mcp` ({error}). In a clone of gadak, run"
            " `pipx install --force '.[mcp]'` or `uv tool install --force '.[mcp]'`."
            " With no clone, write 'gadak[mcp] @ git+URL' for '.[mcp]'."
        ) from error
    from gadak.mcp.server import make_server

    make_server(mirror_file.locate(db)).run("stdio")

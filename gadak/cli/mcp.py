"""Serve the mirror to an agent over MCP, on stdin and stdout. It cannot write."""

from __future__ import annotations

from gadak.base import mirror_file
from gadak.base.commands import command
from gadak.base.errors import GadakError
from gadak.cli.common import options
from gadak.cli.common.reading import current_mirror
from gadak.cli.startup import COMMANDS, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.mcp.server import MirrorServer


@command(options.DB)
def run(db: str | None) -> None:
    try:
        import mcp.server.mcpserver  # noqa: F401
    except ImportError as error:
        raise GadakError(
            f"`gadak mcp` needs the extra `mcp` ({error}). In a clone of gadak, run"
            " `pipx install --force '.[mcp]'` or `uv tool install --force '.[mcp]'`."
            " With no clone, write 'gadak[mcp] @ git+URL' for '.[mcp]'."
        ) from error
    current_mirror(db)  # An upgrade can take longer than a call may.
    make_server(mirror_file.locate(db)).run("stdio")


def make_server(path: str) -> MirrorServer:
    """Return a server for this mirror, with the tool of every command that has one."""
    from gadak.mcp.server import MirrorServer  # It needs the extra, and `--help` must work without.

    server = MirrorServer(path)
    for name, has_tool in COMMANDS.items():
        if has_tool:
            module = load(name)
            more_help = module.more_tool_help() if hasattr(module, "more_tool_help") else ""
            server.add_command(name, module.tool, more_help)
    return server

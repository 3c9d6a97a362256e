"""The list of commands, and all that makes one start and end quickly.

Imports take longer than most queries. So only the module of the command that was called is
loaded, and `quick` parses its options. `typer_app` is loaded only for help, usage errors and
shell completion.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import NoReturn

CLI_ONLY, WITH_TOOL = False, True

# Every command, in the order of `gadak --help`, and whether it is also an MCP tool.
COMMANDS = {
    "demo": CLI_ONLY,
    "init": CLI_ONLY,
    "sync": CLI_ONLY,
    "import": CLI_ONLY,
    "metric": WITH_TOOL,
    "sql": WITH_TOOL,
    "jql": WITH_TOOL,
    "recipe": WITH_TOOL,
    "diff": WITH_TOOL,
    "search": WITH_TOOL,
    "similar": WITH_TOOL,
    "schema": WITH_TOOL,
    "mcp": CLI_ONLY,
    "issue": WITH_TOOL,
    "report": CLI_ONLY,
    "forecast": WITH_TOOL,
    "fields": CLI_ONLY,
    "status": WITH_TOOL,
    "verify": CLI_ONLY,
    "repair": CLI_ONLY,
    "rederive": CLI_ONLY,
    "views open": CLI_ONLY,
    "export tsv": CLI_ONLY,
    "export parquet": CLI_ONLY,
    "export mirror": CLI_ONLY,
    "events ingest": CLI_ONLY,
    "events show": CLI_ONLY,
    "events status": CLI_ONLY,
    "events rebuild": CLI_ONLY,
}


def command_named(words: list[str]) -> str | None:
    """Return the name of the command with which these words begin."""
    return next((name for name in COMMANDS if name.split() == words[: name.count(" ") + 1]), None)


def module_name(name: str) -> str:
    """Return where a command lives: `export tsv` is in `gadak.cli.export.tsv`."""
    return "gadak.cli." + ("import_" if name == "import" else name.replace(" ", "."))


def load(name: str) -> ModuleType:
    """Import a command's module. It has the command as `run`, and any MCP tool as `tool`."""
    __import__(module_name(name))  # `importlib` would be one more import
    return sys.modules[module_name(name)]


def skip_unused_imports() -> None:
    """Keep httpx from loading its own command line, which takes longer than all the rest of it."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def exit_at_once(code: int) -> NoReturn:
    """End the process, once everything is committed and closed."""
    # A normal exit would wait for requests that are still in flight, and Python's clean-up takes
    # an eighth of the time of `gadak sql`. The clean-up is needed only if something may have
    # registered with `atexit`.
    in_flight = "threading" in sys.modules and sys.modules["threading"].active_count() > 1
    if in_flight or "atexit" not in sys.modules:
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)

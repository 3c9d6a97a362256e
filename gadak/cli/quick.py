"""A short cut past typer for the calls that agents make hundreds of times.

Importing typer takes several times as long as a query. Whatever is not plainly valid, `--help`
included, is left to typer, so that help and usage errors come from one place.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SQL_SWITCHES = {
    "--json": "as_json",
    "--csv": "as_csv",
    "--no-header": "no_header",
    "--allow-formulas": "allow_formulas",
}
_SQL_OPTIONS = {"--db": "db", "--as-of": "as_of", "--param": "params"}
_REPEATED = {"params"}


def run(args: list[str]) -> bool:
    """False if the call is not one for the short cut."""
    if args[:1] == ["sql"] and (parsed := _parse(args[1:], _SQL_SWITCHES, _SQL_OPTIONS)):
        from gadak.cli.answer import answer

        answer(parsed[0], **parsed[1])
        return True
    return False


def _parse(
    args: list[str], switches: dict[str, str], options: dict[str, str]
) -> tuple[str, dict[str, Any]] | None:
    """The one argument and the options."""
    found: dict[str, Any] = {}
    texts: list[str] = []
    rest = iter(args)
    for arg in rest:
        flag, equals, inline = arg.partition("=")
        if arg in switches:
            found[switches[arg]] = True
        elif flag in options:
            if (value := inline if equals else next(rest, None)) is None:
                return None
            name = options[flag]
            found[name] = [*found.get(name, ()), value] if name in _REPEATED else value
        elif arg == "--":
            texts += rest
        # An option has no white space, so this is a query that begins with a comment.
        elif arg == "-" or not arg.startswith("-") or len(arg.split()) > 1:
            texts.append(arg)
        else:
            return None
    return (texts[0], found) if len(texts) == 1 else None

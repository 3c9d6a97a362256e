"""Parsing `gadak sql`, `jql` and `search` without typer. Agents call these hundreds of times.

Importing typer takes several times as long as a query. Whatever is not plainly valid, `--help`
included, is left to typer, so that help and usage errors come from one place.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LENS_OPTIONS = {
    "--as-of": "as_of",
    "--every": "every",
    "--since": "since",
    "--until": "until",
    "--jql": "jql",
    "--filter": "filter",
    "--board": "board",
}
OUTPUT_SWITCHES = {
    "--json": "as_json",
    "--csv": "as_csv",
    "--no-header": "no_header",
    "--allow-formulas": "allow_formulas",
}
_SQL_OPTIONS = {"--db": "db", "--param": "params", **LENS_OPTIONS}
_SEARCH_SWITCHES = {"--json": "as_json", "--no-header": "no_header", "--open": "open_only"}
_JQL_OPTIONS = {"--jql": "jql", "--filter": "filter", "--board": "board"}
_SEARCH_OPTIONS = {"--db": "db", "--kind": "kind", "--project": "projects", "--limit": "limit"}
_TIME_OPTIONS = {flag: name for flag, name in LENS_OPTIONS.items() if flag not in _JQL_OPTIONS}
_LISTING_SWITCHES = {"--count": "count", "--explain": "explain", "--check": "check"}
_LISTING_OPTIONS = {"--db": "db", "--filter": "filter", "--board": "board", "--columns": "columns"}
_REPEATED = {"params", "projects"}


def run(args: list[str]) -> bool:
    """Run the command and return True, or return False if typer has to parse it."""
    if args[:1] == ["sql"]:
        return _sql(args[1:])
    if args[:1] == ["jql"]:
        return _jql(args[1:])
    return args[:1] == ["search"] and _search(args[1:])


def _sql(args: list[str]) -> bool:
    texts, found = _parse(args, OUTPUT_SWITCHES, _SQL_OPTIONS) or ([], {})
    if len(texts) != 1:
        return False
    from gadak.cli.answer import Output, answer, read_params, read_query
    from gadak.query.lens import Lens

    answer(
        read_query(texts[0]),
        db=found.get("db"),
        lens=Lens(**_among(found, LENS_OPTIONS)),
        params=read_params(found.get("params")),
        output=Output(**_among(found, OUTPUT_SWITCHES)),
    )
    return True


def _jql(args: list[str]) -> bool:
    parsed = _parse(args, OUTPUT_SWITCHES | _LISTING_SWITCHES, _LISTING_OPTIONS | _TIME_OPTIONS)
    if parsed is None or len(parsed[0]) > 1:
        return False
    from gadak.cli.answer import Output, answer_jql
    from gadak.query.lens import Lens

    texts, found = parsed
    answer_jql(
        *texts,
        lens=Lens(**_among(found, _TIME_OPTIONS)),
        output=Output(**_among(found, OUTPUT_SWITCHES)),
        **_among(found, _LISTING_SWITCHES | _LISTING_OPTIONS),
    )
    return True


def _among(found: dict[str, Any], flags: dict[str, str]) -> dict[str, Any]:
    """Return those of the parsed options that belong to these flags."""
    return {name: found[name] for name in flags.values() if name in found}


def _search(args: list[str]) -> bool:
    texts, found = _parse(args, _SEARCH_SWITCHES, _SEARCH_OPTIONS | _JQL_OPTIONS) or ([], {})
    if not texts:
        return False
    if "limit" in found:
        if not found["limit"].isdecimal() or len(found["limit"]) > 18:
            return False
        found["limit"] = int(found["limit"])
    from gadak.cli.hits import show_hits
    from gadak.query.lens import Lens

    lens = Lens(**_among(found, _JQL_OPTIONS))
    show_hits(texts, lens=lens, **_among(found, _SEARCH_SWITCHES | _SEARCH_OPTIONS))
    return True


def _parse(
    args: list[str], switches: dict[str, str], options: dict[str, str]
) -> tuple[list[str], dict[str, Any]] | None:
    """Return the arguments and the options, or None if the call has anything unexpected."""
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
    return texts, found

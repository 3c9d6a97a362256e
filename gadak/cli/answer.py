"""Running SQL or JQL and printing the rows.

Both typer's commands and `quick` call this, so it does not import typer.
"""

from __future__ import annotations

import sys

from gadak.base.errors import UsageError
from gadak.cli.messages import say
from gadak.cli.reading import reading
from gadak.query import formats
from gadak.query.run import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from gadak.query.lens import Lens
    from gadak.query.reader import Reader
    from gadak.query.run import Query


class Output:
    """The options that say how rows are written."""

    def __init__(
        self,
        *,
        as_json: bool = False,
        as_csv: bool = False,
        no_header: bool = False,
        allow_formulas: bool = False,
        out: str | None = None,
    ) -> None:
        if as_json and as_csv:
            raise UsageError("Choose one of --json and --csv.")
        self._style = "json" if as_json else "csv" if as_csv else None
        self._header, self._formulas = not no_header, allow_formulas
        self._file = None
        if out is not None and out != "-":
            from gadak.export.result_file import ResultFile

            self._file = ResultFile(
                out, style=self._style, header=self._header, formulas=self._formulas
            )

    def write(self, names: Sequence[str], rows: formats.Rows, mirror: Reader | None = None) -> None:
        if self._file is None:
            print_rows(names, rows, self._style, self._header, self._formulas)
            return
        from gadak.base.wording import counted

        count = self._file.write(names, rows, mirror)
        say(f"Wrote {counted(count, 'rows')} to {self._file.path}.")


def answer(
    query: Query, *, db: str | None, lens: Lens, params: Mapping[str, object], output: Output
) -> None:
    """Run a query through a lens, and write its rows."""
    with reading(db, lens, only_for=query if isinstance(query, str) else None) as mirror:
        if lens.every:
            from gadak.cli.progress import LateProgress

            with LateProgress() as progress:
                result = Answer(mirror, query, params, progress)
                # On a terminal, the rows have to wait until the progress bar has gone.
                if sys.stdout.isatty():
                    rows = list(result.rows)
                    progress.close()
                    output.write(result.names, rows, mirror)
                else:
                    output.write(result.names, result.rows, mirror)
        else:
            result = Answer(mirror, query, params)
            output.write(result.names, result.rows, mirror)
        if result.is_empty and (reason := result.why_empty()):
            mirror.hint(reason)


def answer_jql(
    query: str | None = None,
    *,
    lens: Lens,
    output: Output,
    db: str | None = None,
    filter: str | None = None,
    board: str | None = None,
    columns: str | None = None,
    count: bool = False,
    explain: bool = False,
    check: bool = False,
) -> None:
    """Print the matches, their number or their SQL, or only check the query's syntax."""
    from gadak.query.matches import JqlListing  # here, since `gadak sql` needs no JQL compiler

    if query == "-":
        query = sys.stdin.read()
        if not query.strip():
            raise UsageError("There is no JQL on stdin.")
    if check:
        if query is None or filter or board or explain:
            raise UsageError("--check takes a query alone. It does not open the mirror.")
        _check_syntax(query)
        return
    listing = JqlListing(query, filter=filter, board=board, columns=columns, count=count)
    if not explain:
        answer(listing, db=db, lens=lens, params={}, output=output)
    elif lens.every:
        raise UsageError("Each step of --every has its own SQL. Explain one, with --as-of.")
    else:
        with reading(db, lens) as mirror:
            print(listing.explain(mirror))


def _check_syntax(query: str) -> None:
    from gadak.jql.links import read_link
    from gadak.jql.parser import parse

    query = query.removeprefix("\ufeff")
    link = read_link(query)
    parse((link.jql or "") if link else query)
    say("The syntax is valid.")


def read_query(query: str) -> str:
    """Return the SQL that the argument of `gadak sql` gives."""
    query = (sys.stdin.read() if query == "-" else query).removeprefix("\ufeff")
    if not query.strip():
        raise UsageError("The query is empty.")
    return query


def read_params(texts: Iterable[str] | None) -> dict[str, object]:
    """Return the values that `--param NAME=VALUE` gives, by name."""
    return dict(map(_parameter, texts or ()))


def print_rows(
    names: Sequence[str],
    rows: formats.Rows,
    style: str | None = None,
    header: bool = True,
    formulas: bool = False,
) -> None:
    """Print rows as `json` or `csv`, or else as a table on a terminal and as TSV elsewhere."""
    out = sys.stdout
    if style == "json":
        formats.write_json(out, names, rows)
    elif style == "csv":
        formats.write_csv(out, names if header else None, rows, formulas=formulas)
    elif out.isatty() and names:
        from gadak.query.table import write_table

        write_table(out, names, rows, header=header)
    else:
        formats.write_tsv(out, names if header else None, rows)


def _parameter(text: str) -> tuple[str, object]:
    from gadak.query.parameters import parse_value  # here, since most queries have no parameters

    name, equals, value = text.partition("=")
    if not (equals and name):
        raise UsageError(f"--param takes NAME=VALUE, not {text}.")
    return name.lstrip(":@$"), parse_value(value)

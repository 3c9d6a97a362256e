"""Running a query and printing its rows: `gadak sql` less its option parsing."""

from __future__ import annotations

import sqlite3
import sys
from itertools import chain

from gadak.base.errors import GadakError, UsageError
from gadak.cli.messages import say, warn
from gadak.cli.reading import current_mirror
from gadak.query import formats
from gadak.query.asking import Question
from gadak.query.rows import column_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_EMPTY = "The query is empty."


def answer(
    query: str,
    *,
    db: str | None = None,
    as_of: str | None = None,
    params: Sequence[str] = (),
    as_json: bool = False,
    as_csv: bool = False,
    no_header: bool = False,
    allow_formulas: bool = False,
) -> None:
    if as_json and as_csv:
        raise UsageError("Choose one of --json and --csv.")
    query = (sys.stdin.read() if query == "-" else query).removeprefix("\ufeff")
    if not query.strip():
        raise UsageError(_EMPTY)
    values = dict(map(_parameter, params))
    question = Question(current_mirror(db), query, as_of)
    try:
        for line in question.warnings:
            warn(line)
        # Python hears Ctrl-C only while it runs, so SQLite is made to call it now and then.
        question.db.set_progress_handler(lambda: None, 100_000)
        cursor = question.run(values)
        first = cursor.fetchmany(1)
        names = column_names(cursor)
        if not names:
            from gadak.query.hints import is_blank

            if is_blank(query):
                raise UsageError(f"{_EMPTY} A -- comment runs to the end of its line.")
        style = "json" if as_json else "csv" if as_csv else None
        print_rows(names, chain(first, cursor), style, not no_header, allow_formulas)
        if not first and (hint := question.explain_no_rows()):
            say(f"hint: {hint}")
    except (sqlite3.Error, UnicodeError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        raise GadakError(question.explain_error(error)) from error
    finally:
        question.close()


def print_rows(
    names: Sequence[str],
    rows: formats.Rows,
    style: str | None = None,
    header: bool = True,
    formulas: bool = False,
) -> None:
    """As `json` or `csv`; with no style, a table on a terminal and TSV elsewhere."""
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
    name, equals, value = text.partition("=")
    if not (equals and name):
        raise UsageError(f"--param takes NAME=VALUE, not {text}.")
    return name.lstrip(":@$"), _typed(value)


def _typed(value: str) -> object:
    """A number if it is written as SQLite would print it, since `count(*) > '5'` is never true."""
    if len(value) > 1 and value[0] == value[-1] == "'":
        return value[1:-1]
    if len(value) > 18 or not value.lstrip("-").replace(".", "", 1).isdecimal():
        return value
    try:
        number = float(value) if "." in value else int(value)
    except ValueError:
        return value
    return number if str(number) == value else value

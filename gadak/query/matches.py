"""Running JQL on a reader: for the lens, for `gadak jql`, and for comparing with the site."""

from __future__ import annotations

from gadak.base import times
from gadak.base.errors import UsageError
from gadak.jql.context import Context, all_of
from gadak.jql.names import Entry, one_entry
from gadak.jql.selection import DEFAULT_COLUMNS, JqlSearch, as_value, with_values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.query.base_reader import BaseReader


def store_matches(db: BaseReader, table: str) -> int:
    """Fill a temporary table with the `item_id` of each match at the instant, and count them."""
    context = jql_context(db)
    search = db.lens.jql, db.lens.filter, db.lens.board
    conditions = [context.is_among("i.project_key", db.lens.projects)] if db.lens.projects else []
    if search != (None, None, None):
        conditions.append(JqlSearch(context, *search).condition())
    query = context.statement(f"SELECT i.item_id FROM issues_full i WHERE {all_of(conditions)}")
    db.show_caveats(query)
    db.execute(f"DELETE FROM {table}")
    return db.execute(f"INSERT OR IGNORE INTO {table} {query}", context.params).rowcount


def matching_keys(db: BaseReader, jql: str) -> set[str]:
    """Return the key of each issue that matches."""
    return {key for (key,) in db.execute(*JqlListing(jql, columns="key")(db))}


def find_board(db: BaseReader, typed: str) -> Entry | None:
    """Return the id and name of the board that `--board` names. A link may name none."""
    from gadak.jql.links import read_link

    link = read_link(typed)
    named = link.board if link else typed
    return None if named is None else one_entry(jql_context(db), "boards", as_value(named))


class JqlListing:
    """The query that lists or counts the matches. `Answer` calls it again for each instant."""

    def __init__(
        self,
        jql: str | None = None,
        *,
        filter: str | None = None,
        board: str | None = None,
        columns: str | None = None,
        count: bool = False,
    ) -> None:
        if jql is None and filter is None and board is None:
            raise UsageError('Give a query, such as "status = Open", or a filter or a board.')
        if count and columns is not None:
            raise UsageError("Choose one of --count and --columns.")
        self._jql, self._filter, self._board, self._count = jql, filter, board, count
        names = DEFAULT_COLUMNS if columns is None else columns.split(",")
        self._columns = [name.strip() for name in names if name.strip()]

    def __call__(self, db: BaseReader) -> tuple[str, dict[str, object]]:
        context = jql_context(db)
        selection = JqlSearch(context, self._jql, self._filter, self._board, as_jira_lists=True)
        query = selection.count() if self._count else selection.rows(self._columns)
        db.show_caveats(query)
        return query, context.params

    def explain(self, db: BaseReader) -> str:
        """Return the SQL with its values written in, so that `gadak sql` runs it as it is."""
        if db.instant:
            db.hint(f"Run this with `gadak sql --as-of {db.instant}`.")
        return with_values(*self(db))


def jql_context(db: BaseReader) -> Context:
    """Begin compiling a statement for the reader's present instant."""

    def who_am_i() -> str:
        from gadak.query.parameters import who_am_i

        return who_am_i(db)

    as_of = times.parse(db.instant) if db.instant else None
    return Context(db, as_of=as_of, who_am_i=who_am_i, warn=db.warn)

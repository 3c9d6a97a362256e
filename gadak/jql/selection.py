"""The issues that some JQL, a saved filter and a board select together, as SQL statements."""

from collections.abc import Sequence

from gadak.base.errors import UsageError
from gadak.jql import names
from gadak.jql.compiler import Compiler, is_not_archived, saved_filter
from gadak.jql.context import Context, all_of
from gadak.jql.errors import JqlError, UnsupportedError
from gadak.jql.fields import find_fields
from gadak.jql.ordering import order_by
from gadak.jql.parser import parse
from gadak.jql.tokens import quote
from gadak.jql.tree import FieldName, Query, Value

DEFAULT_COLUMNS = ("key", "issue_type", "status", "priority", "assignee", "summary")

_TYPED = "JQL"  # what errors call the query that the user typed


class Selection:
    """Compiles what it is given. Each may be a pasted link, and an issue must match them all."""

    def __init__(
        self, context: Context, jql: str | None, filter: str | None, board: str | None
    ) -> None:
        self._context = context
        self._compiler = Compiler(context)
        self._queries: list[tuple[str, Query]] = []  # each with what errors call it
        self._conditions: list[str] = []
        for add, text in (
            (self._add_jql, jql),
            (self._add_filter, filter),
            (self._add_board, board),
        ):
            if text is None:
                continue
            text = text.encode(errors="replace").decode().removeprefix("\ufeff")
            if text.lstrip(" \t\r\n<").lower().startswith(("http://", "https://")):
                self._add_link(text)
            else:
                add(text)
        self._conditions.append(is_not_archived(context))
        self._check_scope()

    def ids(self) -> str:
        """Return a query for the `item_id` of each match."""
        return self._statement("i.item_id")

    def count(self) -> str:
        return self._statement("count(*) AS count")

    def rows(self, columns: Sequence[str] = DEFAULT_COLUMNS) -> str:
        """Return a query for the matches, in order. `key` is always its first column."""
        others = [name for name in dict.fromkeys(columns) if name.lower() != "key"]
        shown = ", ".join(map(self._column, ["key", *others]))
        order = self._order()
        return f"{self._statement(shown)}\nORDER BY {order}"

    def _statement(self, columns: str) -> str:
        subqueries = self._context.subqueries
        start = "WITH " + ",\n".join(subqueries) + "\n" if subqueries else ""
        return f"{start}SELECT {columns}\nFROM issues_full i\nWHERE {all_of(self._conditions)}"

    def _add(self, origin: str, query: Query) -> None:
        self._queries.append((origin, query))
        self._conditions.append(self._compiler.condition(query, origin))

    def _add_jql(self, jql: str) -> None:
        self._add(_TYPED, parse(jql))

    def _add_filter(self, named: str) -> None:
        self._add(*saved_filter(self._context, as_value(named)))

    def _add_board(self, named: str) -> None:
        """A board shows what matches its filter and sub-query, and has a status in a column."""
        context = self._context
        board = names.one_entry(context, "boards", as_value(named))
        query = """SELECT (SELECT id FROM main.filters WHERE id = filter_id), sub_query
            FROM main.boards WHERE id = ?"""
        [(filter_id, sub_query)] = context.rows(query, board.id)
        if filter_id is None:
            raise UnsupportedError(
                f'The mirror lacks the filter of board "{board.name}", which the account that syncs'
                " may not read. Ask the board's owner to share the filter."
            )
        self._add_filter(filter_id)
        if sub_query:
            origin = f'The sub-query of board "{board.name}"'
            self._add(origin, parse(sub_query, origin))
        query = "SELECT status_id FROM main.board_columns WHERE board_id = ?"
        if columns := context.column(query, board.id):
            statuses = sorted(set(filter(None, columns)))
            # Not compiled as JQL, since a column may keep a status that the site no longer lists.
            self._conditions.append(context.is_among("i.status_id", statuses))
            if statuses:  # for the check against a scope that is this board
                self._queries.append(
                    (_TYPED, parse(f"status IN ({','.join(map(quote, statuses))})"))
                )

    def _add_link(self, text: str) -> None:
        from urllib.parse import urlsplit

        from gadak.jql.links import read_link

        link = read_link(text)
        assert link
        query = "SELECT site FROM main.sync_state WHERE source_id = 'jira' AND site LIKE 'http%'"
        for site in self._context.column(query):
            if urlsplit(site).hostname != link.host:
                self._context.warn(f"The link is to {link.host}, but this is a mirror of {site}.")
        if link.jql:
            self._add_jql(link.jql)
        if link.filter:
            self._add_filter(link.filter)
        if link.board:
            self._add_board(link.board)

    def _check_scope(self) -> None:
        from gadak.jql.scope import warn_if_outside

        warn_if_outside(self._context, [query for _, query in self._queries])
        for subquery in self._compiler.subqueries:
            warn_if_outside(self._context, [subquery])

    def _order(self) -> str:
        """Sort as the first query that has an ORDER BY says."""
        for origin, query in self._queries:
            if not query.sort:
                continue
            try:
                return order_by(self._context, query.sort)
            except JqlError as error:
                if origin == _TYPED:
                    error.locate(query.text)
                    raise
                # Nearly every board is sorted by Rank, which has no past. The user cannot change
                # that here, and the issues are the same in any order.
                self._context.warn(f"The rows are in the order of their keys. {error.problem}")
                break
        return order_by(self._context, ())

    def _column(self, name: str) -> str:
        """Return the SQL for a column of `issues_full`, or for a field by its name in JQL."""
        columns = "SELECT name FROM pragma_table_info('issues_full', 'main')"
        if name in DEFAULT_COLUMNS or name.lower() in self._context.column(columns):
            return f"i.{name.lower()}"
        shown = [
            field.shown for field in find_fields(self._context, FieldName(name, 0)) if field.shown
        ]
        if not shown or not name.isprintable():
            raise UsageError(f"--columns: {name} cannot be shown as a column.")
        value = shown[0] if len(shown) == 1 else f"coalesce({', '.join(shown)})"
        return value + ' AS "' + name.replace('"', '""') + '"'


def as_value(text: str) -> Value:
    """Read the name or id that an option gives, as if it stood in a query."""
    return Value(text.strip(), 0, text.strip().isdecimal())

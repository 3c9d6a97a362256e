"""Writing bound values into compiled SQL, for `gadak jql --explain`."""

import re
from collections.abc import Mapping


def with_values(sql: str, params: Mapping[str, object]) -> str:
    """Return SQL that runs without parameters."""
    # A quoted name, which is that of a column, is the one place that can hold a user's text.
    return re.sub(r'"[^"]*"|:(p\d+)', lambda m: _literal(params[m[1]]) if m[1] else m[0], sql)


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return f"(CAST(x'{value.encode().hex()}' AS TEXT) || '')"  # no terminal or shell can bend this

"""Rows as a Markdown table, in which issue keys are links and all other text stays text."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice
from typing import Any, TextIO
from urllib.parse import quote

from gadak.charts.html import is_web_address
from gadak.query.formats import cell_text, escape_controls
from gadak.query.keys import keys_in_cell

ROWS_TO_ALIGN_BY = 100
# An underscore within a word means nothing, so names such as issue_type can stay readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def write_markdown(
    out: TextIO,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    url_of: Callable[[str], str | None],
) -> None:
    def link(key: str) -> str:
        url = url_of(key)
        if not url or not is_web_address(url):
            return _text(key)
        return f"[{_text(key)}]({quote(url, safe=':/?=#%@+,;')})"

    def line(cells: Iterable[str]) -> None:
        out.write(f"| {' | '.join(cells)} |\n")

    rest = iter(rows)
    first = list(islice(rest, ROWS_TO_ALIGN_BY))
    line(map(_text, names))
    line(
        "---:" if any(isinstance(row[column], int | float) for row in first) else "---"
        for column in range(len(names))
    )
    for row in chain(first, rest):
        line(", ".join(map(link, keys_in_cell(value))) or _text(value) for value in row)


def _text(value: object) -> str:
    one_line = escape_controls(" ".join(cell_text(value).split()))
    return _MARKUP.sub(r"\\\g<0>", one_line)

"""Rows as a table for a person at a terminal: a row a line, within the terminal's width."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache, partial
from itertools import islice, zip_longest
from typing import Any, TextIO

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from gadak.model.issue_keys import ISSUE_KEY
from gadak.query.base_reader import BaseReader
from gadak.query.formats import escape_controls, text_for_people
from gadak.query.keys import issue_url

ROWS_PER_TABLE = 500  # a long result comes as several tables, so that it starts at once
MAX_NAMED_COLUMNS = 12  # of those that are left out

# Widths, in the terminal's cells.
READABLE_SUMMARY = 28  # other text is shortened only when the summary is down to this
SHORTEST_SUMMARY = 14
SHORTEST_TEXT = 8
SQUEEZED_TEXT = 6
LONGEST_IDENTIFIER = 34  # a shorter one stays whole, since it is there to be copied
LONGEST_LABEL = 20  # up to this, a text stays long enough to tell it from the others

_SUMMARIES = ("summary", "title")
# gadak's own explanations are wrapped, since half of one is of no use.
_EXPLANATIONS = ("definition", "question", "parameters", "message")
_NOT_A_FIGURE = re.compile(r"(?:.*[\W_])?(?:id|key|version|release|year)s?", re.IGNORECASE)
_IDENTIFIER = re.compile(r"alias|(?:.*_)?(?:id|key)", re.IGNORECASE)
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?Z")
_USELESS_IF_CUT = re.compile(rf"{ISSUE_KEY}|[-+0-9.: ]{{,24}}")  # keys, dates and versions
_KEY = re.compile(rf"\b({ISSUE_KEY})\b(?!…)")
# A mirror may come from someone else, so an address must not be able to end the link's escape.
_WEB_ADDRESS = re.compile(r"https?://[!-~]+", re.IGNORECASE)
_BOLD = Style(bold=True)


def write_table(
    out: TextIO,
    names: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    header: bool = True,
    mirror: BaseReader | None = None,
) -> str:
    """Write the rows. Return a note on the time zone and on what did not fit, which may be empty.

    The `mirror` gives the zone and the addresses of the issues.
    """
    console, rest = Console(file=out), iter(rows)
    zone = mirror.zone() if mirror else UTC
    link_to = cache(partial(_link, mirror if console.is_terminal else None))
    has_times = is_cut = False
    left_out: dict[str, None] = {}
    page = list(islice(rest, ROWS_PER_TABLE))
    while True:
        columns = [_Column(name, [row[n] for row in page], zone) for n, name in enumerate(names)]
        shown, gap = _fit(columns, console.width)
        if len(page) == 1 and _hides_more_than_a_summary(columns, shown):
            shown = columns
            lines = _record(columns, console.width, link_to)
        else:
            lines = _table(shown, gap, header, link_to)
            is_cut |= any(column.is_cut for column in shown)
        console.print(Segments(lines), crop=False)
        has_times |= any(column.has_times for column in shown)
        left_out |= {column.name: None for column in columns if column not in shown}
        if not (page := list(islice(rest, ROWS_PER_TABLE))):
            return _note(zone if has_times else None, is_cut, list(left_out), console.width)


class _Column:
    """A column's cells as text, and the width that it has been given."""

    def __init__(self, name: str, values: list[Any], zone: tzinfo) -> None:
        self.name = _one_line(name)
        rounds = not _NOT_A_FIGURE.fullmatch(name)
        self.cells = [_text(value, zone, rounds) for value in values]
        self.has_times = any(isinstance(value, str) and _STAMP.fullmatch(value) for value in values)
        kinds = {type(value) for value in values if value is not None}
        self.is_numeric = bool(kinds) and kinds <= {int, float}
        self._is_atomic = self.is_numeric or all(map(_USELESS_IF_CUT.fullmatch, self.cells))
        self.is_summary = name.lower() in _SUMMARIES
        self.wraps = name in _EXPLANATIONS
        self.longest = max(map(cell_len, self.cells), default=0)
        self.full_width = self.width = max(self.longest, cell_len(self.name), 1)
        # A name such as `cycle_time_p85` can stand on several lines.
        self.name_parts = re.findall(r"[^_ ]*[_ ]|[^_ ]+", self.name)
        name_width = min(max(map(cell_len, self.name_parts), default=1), LONGEST_LABEL)
        self.uncut_width = max(self.longest, name_width)
        shortest = self._shortest_cells()
        cells_width = min(shortest, self.longest)
        self.least_width = max(cells_width, name_width)
        if shortest == SHORTEST_TEXT and not self._is_atomic:
            cells_width = min(cells_width, SQUEEZED_TEXT)
        self.squeezed_width = max(cells_width, min(name_width, SQUEEZED_TEXT))
        self.distinct_width = self._distinct_width()

    def _shortest_cells(self) -> int:
        if self._is_atomic:
            return self.longest
        if _IDENTIFIER.fullmatch(self.name):
            return LONGEST_IDENTIFIER
        if self.wraps:
            return READABLE_SUMMARY
        return SHORTEST_SUMMARY if self.is_summary else SHORTEST_TEXT

    def _distinct_width(self) -> int:
        """Return the least width at which labels such as `Sprint 37` and `Sprint 38` differ."""
        texts = set(self.cells)
        for width in range(self.least_width, LONGEST_LABEL):
            if len({_shortened(text, width) for text in texts}) == len(texts):
                return width
        return max(self.least_width, LONGEST_LABEL)

    @property
    def comfortable_width(self) -> int:
        """The width that the column needs before the gaps between columns may be wide."""
        if self.is_summary:
            return min(self.uncut_width, LONGEST_LABEL)
        return self.distinct_width

    @property
    def is_cut(self) -> bool:
        return self.width < self.longest and not self.wraps

    def heading(self) -> list[str]:
        lines = [""]
        for part in self.name_parts:
            if lines[-1] and cell_len(lines[-1] + part) > self.width:
                lines.append("")
            lines[-1] += part
        pieces = [piece for line in lines for piece in chop_cells(line.rstrip(), self.width)]
        return [piece for piece in pieces if piece != "_"] or pieces

    def lines(self, row: int) -> list[str]:
        text = self.cells[row]
        return _wrapped(text, self.width) if self.wraps else [_shortened(text, self.width)]

    def padded(self, text: str) -> str:
        padding = " " * (self.width - cell_len(text))
        return padding + text if self.is_numeric else text + padding


def _text(value: object, zone: tzinfo, rounds: bool) -> str:
    if isinstance(value, float) and rounds and abs(value) < 1e15:
        # One decimal would make a small figure look like 0.
        return f"{value:.2g}" if 0 < abs(value) < 0.1 else f"{value:z.1f}"
    if isinstance(value, str) and _STAMP.fullmatch(value):
        with suppress(ValueError, OverflowError):  # a text that only looks like a time stays
            return datetime.fromisoformat(value).astimezone(zone).isoformat(" ")[:16]
    return _one_line(text_for_people(value))


def _one_line(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub("[\n\u2028\u2029]", "↵", escape_controls(text)).replace("\t", " ")


def _shortened(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…"


def _wrapped(text: str, width: int) -> list[str]:
    # textwrap counts characters, so a line of wide ones has to be broken again.
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return [piece for line in lines for piece in chop_cells(line, width)] or [""]


def _fit(columns: list[_Column], width: int) -> tuple[list[_Column], int]:
    """Give each column its width. Return the columns that fit, and the gap between them."""
    shown = list(columns)
    # Names are broken within words, and texts squeezed, only if all the columns then fit.
    if not _fits([each.least_width for each in shown], width) and _fits(
        [each.squeezed_width for each in shown], width
    ):
        for column in shown:
            column.least_width = column.squeezed_width
    # Empty columns go first, and then those on the right. The first column and a summary stay.
    spare = sorted(columns[1:], key=lambda column: (not column.is_summary, not column.longest))
    while spare and not _fits([column.least_width for column in shown], width):
        shown.remove(spare.pop())
    comfortable = sum(column.comfortable_width for column in shown)
    gap = 2 if comfortable + 2 * (len(shown) - 1) <= width else 1
    room = width - gap * (len(shown) - 1)
    summaries = [column for column in shown if column.is_summary or column.wraps]
    others = [column for column in shown if column not in summaries]
    # Each step narrows some columns down to a floor, and is taken only if room is still lacking.
    steps: list[tuple[list[_Column], Callable[[_Column], int]]] = [
        (shown, lambda column: column.uncut_width),
        (shown, lambda column: max(column.least_width, READABLE_SUMMARY)),
        (others, lambda column: max(column.distinct_width, SHORTEST_SUMMARY)),
        (summaries, lambda column: max(column.least_width, LONGEST_LABEL)),
        (others, lambda column: column.distinct_width),
        (summaries, lambda column: column.least_width),
        (others, lambda column: column.least_width),
    ]
    for column in shown:
        column.width = max(min(column.full_width, room), column.least_width)
    excess = sum(column.width for column in shown) - room
    for group, floor in steps:
        while excess > 0 and (wide := [each for each in group if each.width > floor(each)]):
            max(wide, key=lambda column: column.width - floor(column)).width -= 1
            excess -= 1
    return shown, gap


def _fits(widths: list[int], width: int) -> bool:
    return sum(widths) + len(widths) - 1 <= width


def _hides_more_than_a_summary(columns: list[_Column], shown: list[_Column]) -> bool:
    if len(shown) < len(columns):
        return True
    return any(each.is_cut for each in shown) and not any(each.is_summary for each in shown)


_LinkTo = Callable[[str], Style | None]


def _table(columns: list[_Column], gap: int, header: bool, link_to: _LinkTo) -> Iterator[Segment]:
    def side_by_side(cells: Iterable[list[str]]) -> Iterator[str]:
        for line in zip_longest(*cells, fillvalue=""):
            yield (" " * gap).join(map(_Column.padded, columns, line)).rstrip()

    if header:
        for line in side_by_side(column.heading() for column in columns):
            yield from (Segment(line, _BOLD), Segment.line())
        for line in side_by_side(["─" * column.width] for column in columns):
            yield Segment(line + "\n")
    for row in range(len(columns[0].cells)):
        for line in side_by_side(column.lines(row) for column in columns):
            yield from _linked(line + "\n", link_to)


def _record(columns: list[_Column], width: int, link_to: _LinkTo) -> Iterator[Segment]:
    """Give each column a line of its own, so that a lone row is shown whole."""
    margin = min(max(cell_len(column.name) for column in columns) + 2, width // 2)
    for column in columns:
        names = _wrapped(column.name, max(margin - 2, 2))
        paragraphs = column.cells[0].split("↵")
        texts = [line for each in paragraphs for line in _wrapped(each, max(width - margin, 2))]
        for name, text in zip_longest(names, texts, fillvalue=""):
            yield Segment(set_cell_size(name, margin), _BOLD)
            yield from _linked(text + "\n", link_to)


def _linked(line: str, link_to: _LinkTo) -> Iterator[Segment]:
    for position, part in enumerate(_KEY.split(line)):
        yield Segment(part, link_to(part) if position % 2 else None)


def _link(mirror: BaseReader | None, key: str) -> Style | None:
    url = issue_url(mirror, key) if mirror else None
    return Style(link=url) if url and _WEB_ADDRESS.fullmatch(url) else None


def _note(zone: tzinfo | None, is_cut: bool, left_out: list[str], width: int) -> str:
    sentences = [f"Times are in {zone}."] if zone else []
    if left_out:
        more = len(left_out) - MAX_NAMED_COLUMNS
        named = ", ".join(left_out[:MAX_NAMED_COLUMNS]) + (f" and {more} more" if more > 0 else "")
        sentences.append(f"No room for: {named}.")
    if is_cut:
        sentences.append("… marks a cut.")
    if is_cut or left_out:
        sentences.append("A pipe or --json gives everything.")
    return textwrap.fill(" ".join(sentences), width)

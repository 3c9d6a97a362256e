"""The SQL functions that gadak adds to SQLite's own."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from gadak.query.base_reader import BaseReader


def add_functions(db: BaseReader) -> None:
    # These are not offered as window functions, because Python crashes on an empty frame.
    db.create_aggregate("median", 1, lambda: Percentile(db, "median"))  # type: ignore[arg-type,return-value]
    db.create_aggregate("percentile", 2, lambda: Percentile(db, "percentile"))  # type: ignore[arg-type,return-value]
    db.create_aggregate("nearest_rank", 2, lambda: NearestRank(db, "nearest_rank"))  # type: ignore[arg-type,return-value]
    db.create_aggregate("reachable", 2, _reachable)  # type: ignore[arg-type]
    db.create_function("work_hours", 2, lambda *span: _work_hours(db, *span), deterministic=True)
    db.create_function("local_day", 1, lambda time: _local_day(db, time), deterministic=True)
    # The SQL that JQL is compiled to uses these.
    db.create_function("casefold", 1, _casefold, deterministic=True)
    db.create_function("jql_match", 2, lambda *given: _jql_match(db, *given), deterministic=True)
    db.create_function("plain_text", 1, _plain_text, deterministic=True)


def _reachable() -> object:
    from gadak.query.graph import Reachable

    return Reachable()


def _casefold(text: object) -> str | None:
    """Like SQLite's `lower`, but for every alphabet."""
    return None if text is None else str(text).casefold()


def _jql_match(db: BaseReader, text: object, search: object) -> bool:
    from gadak.jql.text_query import text_matches

    try:
        return text_matches(text, str(search))
    except ValueError as error:
        _fail(db, f"jql_match() cannot search for this text: {error}.")


def _plain_text(json_value: str | None) -> str | None:
    """Flatten rich text, given as JSON: a string of wiki markup, or an ADF document."""
    import json

    from gadak.text.markup import flatten

    return flatten(json.loads(json_value or "null")).plain or None


def _work_hours(db: BaseReader, start: str | None, end: str | None) -> float | None:
    try:
        return db.calendar().work_hours(start, end)
    except ValueError as error:
        _fail(db, f"In work_hours(from, to), {error}.")


def _local_day(db: BaseReader, time: str | None) -> str | None:
    try:
        return db.calendar().day_of(time)
    except (ValueError, OverflowError) as error:
        _fail(db, f"In local_day(time), {error}.")


def _fail(db: BaseReader, cause: str) -> NoReturn:
    # SQLite's error will say only that a function raised an exception.
    db.function_error = cause
    raise ValueError(cause)


class Percentile:
    """The value below which `percent` of the values lie, interpolated between the nearest two.

    It follows SQLite's percentile extension: NULLs are skipped, and other values must be numbers.
    """

    def __init__(self, db: BaseReader, name: str) -> None:
        self._db, self._name = db, name
        self._values: list[float] = []
        self._percent: float | None = None

    def step(self, value: object, percent: object = 50) -> None:
        if self._percent is None or percent != self._percent:
            self._set_percent(percent)
        if isinstance(value, int | float) and abs(value) != float("inf"):
            self._values.append(value)
        elif value is not None:
            _fail(
                self._db,
                f"{self._name}() takes numbers, not {str(value)[:40]!r}."
                " Convert text with CAST(x AS REAL), and times with julianday(x).",
            )

    def _set_percent(self, percent: object) -> None:
        if not isinstance(percent, int | float) or not 0 <= percent <= 100:
            _fail(self._db, f"In {self._name}(x, p), p is a number from 0 to 100, not {percent!r}.")
        if self._percent is not None:
            _fail(self._db, f"In {self._name}(x, p), p must be the same for every row.")
        if 0 < percent < 1:
            self._db.hint(
                f"In {self._name}(x, p), p runs from 0 to 100. For the {percent * 100:g}% point,"
                f" write {percent * 100:g}, not {percent:g}."
            )
        self._percent = percent

    def finalize(self) -> float | None:
        if not self._values or self._percent is None:
            return None
        return self._pick(sorted(self._values), self._percent)

    def _pick(self, values: list[float], percent: float) -> float:
        position = percent * (len(values) - 1) / 100
        below = int(position)
        above = min(below + 1, len(values) - 1)
        return values[below] + (values[above] - values[below]) * (position - below)


class NearestRank(Percentile):
    """The least value that at least `percent` of the values do not exceed.

    Only of this percentile is "85% finished within so many days" always true.
    """

    def _pick(self, values: list[float], percent: float) -> float:
        from math import ceil

        return values[max(ceil(percent * len(values) / 100), 1) - 1]

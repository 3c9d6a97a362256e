"""The dates of an export, as Jira writes them in any language or a spreadsheet respells them."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from gadak.sources.files.date_names import DateNames
from gadak.sources.files.records import DateOrder
from gadak.text.folding import fold_accents_and_case

_LONGEST_DATE = 60
_TIME = re.compile(
    r"(?:(?<=\d)t|(?<=[\d.日일]),? +(?:at )?)(?:(?P<half_before>[^\d]+?) ?)?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?: ?(?P<half_after>[^\d+-]+?))??(?: ?(?P<offset>z|utc|gmt|[+-]\d\d(?::?\d\d)?))?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
# A month's name may hold digits and spaces, as `8월` and `thg 8` do.
_MONTH_IN_MIDDLE = re.compile(
    r"(?P<first>\d{1,4})(?!\d)[ ,./年년-]*(?P<month>[^ ,./-][^/]*?)[ ,./-]*"
    r"(?<!\d)(?P<last>\d{1,4})[.日일]?"
)
_MONTH_NAME_FIRST = re.compile(
    r"(?P<month>[^\d/]+?)[ ,./-]*(?P<first>\d\d?)[ ,./-]+(?P<last>\d{2,4})"
)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_ANY_LANGUAGE = DateNames()


class _Parts(NamedTuple):
    first: str
    month: str  # or the day, in a date of numbers that has the month first
    last: str


def read_date(text: str, order: DateOrder, names: DateNames = _ANY_LANGUAGE) -> datetime | None:
    """Read a date, with its time if it has one. Return None if the text is not a date.

    `order` matters only for a date such as 03/11/2025. The result has a zone only if the text does.
    """
    day_text, time = _split(text)
    # Words between numbers, as in `3 sets 25`, are no reason to try every language.
    is_like_date = bool(time) or day_text.count("/") == 2 or day_text.count("-") == 2
    try:
        day = _read_day(day_text, order, names, in_any_language=is_like_date)
        return _with_time(day, time, names) if day and time else day
    except ValueError:
        return None


def month_name(text: str) -> str | None:
    """Return the word that stands for the month in a date, if it has one."""
    parts = _parts(_split(text)[0])
    return parts.month if parts and not parts.month.isdecimal() else None


def read_day_number(text: str) -> datetime | None:
    """Read a spreadsheet's own number for a date, which a cell shows when it loses its format."""
    if not re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return None
    seconds = round(float(text.replace(",", ".")) * 86_400)
    return _SPREADSHEET_EPOCH + timedelta(seconds=seconds)


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """Split a date into its day and its time."""
    if len(text) > _LONGEST_DATE:
        return "", None
    text = _WEEKDAY.sub("", fold_accents_and_case(text))
    time = _TIME.search(text)
    return text[: time.start()] if time else text, time


def _parts(day: str) -> _Parts | None:
    found = _MONTH_IN_MIDDLE.fullmatch(day) or _MONTH_NAME_FIRST.fullmatch(day)
    if not found or not re.fullmatch(r"\d\d?|.*[^\W\d].*", found["month"]):
        return None
    return _Parts(found["first"], found["month"], found["last"])


@lru_cache(maxsize=4096)
def _read_day(
    text: str, order: DateOrder, names: DateNames, *, in_any_language: bool
) -> datetime | None:
    if not (parts := _parts(text)):
        return None
    day, month, year = parts
    if len(day) == 4:
        year, month, day = day, month.rstrip("月월"), year
    # No country writes the month first between dots.
    elif month.isdecimal() and order == "mdy" and text.count(".") < 2:
        month, day = day, month
    if len(year) == 2:
        year = ("19" if year >= "70" else "20") + year
    if len(year) != 4 or len(day) > 2:
        return None
    number = month if month.isdecimal() else names.month(month, in_any_language=in_any_language)
    return datetime.fromisoformat(f"{int(year):04}-{int(number or 0):02}-{int(day):02}")


def _with_time(day: datetime, time: re.Match[str], names: DateNames) -> datetime:
    hour = int(time["hour"])
    if half := time["half_before"] or time["half_after"]:
        if hour > 12 or (start := names.half_day(half)) is None:
            raise ValueError("not a time on a 12-hour clock")
        hour = start + hour % 12
    clock = f"{hour:02}:{time['minute']}:{time['second'] or '00'}.{time['fraction'] or '0'}"
    offset = "Z" if time["offset"] in ("z", "utc", "gmt") else time["offset"] or ""
    return datetime.fromisoformat(f"{day.date()}T{clock}{offset}")

"""The dates of a CSV export, as Jira writes them in any language or a spreadsheet respells them."""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from gadak.sources.files.records import DateOrder
from gadak.text.folding import fold_accents_and_case

# English, Spanish, French, Portuguese, German, Italian and Dutch. Any start of a name will do.
_MONTHS = (
    "january enero janvier janeiro januar janner gennaio januari",
    "february febrero fevrier fevereiro februar febbraio februari",
    "march marzo mars marco marz mrz maart mrt",
    "april abril avril aprile",
    "may mayo mai maio maggio mei",
    "june junio juin junho juni giugno",
    "july julio juillet julho juli luglio",
    "august agosto aout augustus",
    "september septiembre setiembre septembre setembro settembre",
    "october octubre octobre outubro oktober ottobre",
    "november noviembre novembre novembro",
    "december diciembre decembre dezembro dezember dicembre",
)
_AM, _PM = "am|a\\. ?m\\.|오전|午前|上午", "pm|p\\. ?m\\.|오후|午後|下午"
_TIME = re.compile(
    rf"(?:t|,? +(?:at )?)(?:(?P<half_before>{_AM}|{_PM}) ?)?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    rf"(?: ?(?P<half_after>{_AM}|{_PM}))?(?: ?(?P<offset>z|utc|[+-]\d\d(?::?\d\d)?))?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_PART = re.compile(r"\d+[월月]|\d+|[a-z]{3,}")
_DAY_SHAPE = re.compile(r"[\w ,./-]{6,30}")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")


def read_date(text: str, order: DateOrder) -> datetime | None:
    """Read a date, with its time if it has one. Return None if the text is not a date.

    `order` matters only for a date such as 03/11/2025. The result has a zone only if the text does.
    """
    if len(text) > 60:
        return None
    text = _WEEKDAY.sub("", fold_accents_and_case(text))
    time = _TIME.search(text)
    try:
        day = _read_day(text[: time.start()] if time else text, order)
        return _with_time(day, time) if day and time else day
    except ValueError:
        return None


def read_day_number(text: str) -> datetime | None:
    """Read a spreadsheet's own number for a date, which a cell shows when it loses its format."""
    if not re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return None
    seconds = round(float(text.replace(",", ".")) * 86_400)
    return _SPREADSHEET_EPOCH + timedelta(seconds=seconds)


@lru_cache(maxsize=4096)
def _read_day(text: str, order: DateOrder) -> datetime | None:
    parts = _PART.findall(text)
    if len(parts) != 3 or not _DAY_SHAPE.fullmatch(text):
        return None
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        year, month, day = first, second, third
    elif not first.isdigit():
        month, day, year = first, second, third
    # No country writes the month first between dots.
    elif not second.isdigit() or order == "dmy" or text.count(".") == 2:
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) == 2:
        year = ("19" if year >= "70" else "20") + year
    if len(year) != 4:
        return None
    return datetime.fromisoformat(f"{year}-{_month_number(month):02}-{int(day):02}")


def _month_number(month: str) -> int:
    if month[0].isdigit():
        return int(month.rstrip("월月"))
    # Unpacking raises ValueError unless exactly one month starts so.
    [number] = [n for n, names in enumerate(_MONTHS, 1) if f" {month}" in f" {names}"]
    return number


def _with_time(day: datetime, time: re.Match[str]) -> datetime:
    hour = int(time["hour"])
    if half := time["half_before"] or time["half_after"]:
        if hour > 12:
            raise ValueError("not an hour of a 12-hour clock")
        hour = hour % 12 + (12 if re.fullmatch(_PM, half) else 0)
    clock = f"{hour:02}:{time['minute']}:{time['second'] or '00'}.{time['fraction'] or '0'}"
    offset = "Z" if time["offset"] in ("z", "utc") else time["offset"] or ""
    return datetime.fromisoformat(f"{day.date()}T{clock}{offset}")

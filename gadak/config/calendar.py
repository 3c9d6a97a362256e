"""Reading the values of `[calendar]` as people write them. Each function returns one spelling."""

import re
from datetime import date, datetime
from itertools import pairwise

from gadak.base.errors import UsageError
from gadak.base.zones import read_zone
from gadak.model.work_calendar import WEEKDAYS

_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DASH = r"\s*(?:[-\N{EN DASH}~]|\bto\b)\s*"
_CLOCK_TIME = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?\s*(am|pm)?")
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def zone_name(text: str) -> str:
    try:
        return str(read_zone(text))
    except UsageError as error:
        raise ValueError(str(error)) from None


def working_days(value: object) -> list[str]:
    """Read days such as `Monday` or `mon`, and ranges such as `sun-thu`."""
    numbers: set[int] = set()
    for entry in _entries(value):
        ends = [_weekday_number(word) for word in re.split(_DASH, entry.lower(), maxsplit=1)]
        length = (ends[-1] - ends[0]) % 7 + 1
        numbers.update((ends[0] + step) % 7 for step in range(length))
    if not numbers:
        raise ValueError('name at least one working day, as in ["mon", "tue"]')
    return [WEEKDAYS[number] for number in sorted(numbers)]


def _weekday_number(word: str) -> int:
    for number, name in enumerate(_WEEKDAY_NAMES):
        if len(word) >= 2 and name.startswith(word):
            return number
    raise ValueError(f'"{word}" is not a day of the week; write {", ".join(WEEKDAYS)}')


def working_hours(value: object) -> list[str]:
    """Read one range such as `09:00-17:00`, or several for a day with a break."""
    shifts = sorted(_shift(entry) for entry in _entries(value))
    if not shifts:
        raise ValueError('give the working hours, as in "09:00-17:00"')
    for (_, end), (start, _) in pairwise(shifts):
        if start < end:
            raise ValueError(f"the ranges overlap from {start} on")
    return ["-".join(shift) for shift in shifts]


def _shift(text: str) -> tuple[str, str]:
    ends = [_clock_time(part) for part in re.split(_DASH, text.lower())]
    if len(ends) != 2 or not (ends[0] and ends[1]):
        raise ValueError(f'"{text}" is not a range of hours such as "09:00-17:00"')
    start, end = ends[0], "24:00" if ends[1] == "00:00" else ends[1]
    if end <= start:
        raise ValueError(
            f'"{text}" does not end after it starts; use the 24-hour clock, and write a night'
            ' shift as two ranges, as in "00:00-06:00, 22:00-24:00"'
        )
    return start, end


def _clock_time(text: str) -> str | None:
    if not (match := _CLOCK_TIME.fullmatch(text)):
        return None
    hour, minute, half_of_day = int(match[1]), match[2] or "00", match[3]
    if half_of_day and 1 <= hour <= 12:
        hour = hour % 12 + (12 if half_of_day == "pm" else 0)
    time = f"{hour:02}:{minute}"
    return time if time <= "24:00" else None


def holiday_dates(value: object) -> list[str]:
    """Read days with the year first, whether TOML has them as text or as dates."""
    days = set()
    for entry in _entries(value):
        try:
            if not (match := _DAY.fullmatch(entry)):
                raise ValueError(entry)
            days.add(str(date(*map(int, match.groups()))))
        except ValueError:
            raise ValueError(f'"{entry}" is not a day with the year first: 2026-03-02') from None
    return sorted(days)


def country_code(text: str) -> str:
    """Read a country's ISO code such as `KR`, or a region's such as `DE-BY`."""
    import holidays  # here, since it is slow to import and few configs name a country

    country, _, region = text.upper().replace("_", "-").partition("-")
    try:
        known = holidays.country_holidays(country)
    except NotImplementedError:
        raise ValueError(
            f'no holidays are known for "{text}"; give an ISO code such as "KR" or "DE-BY"'
        ) from None
    if not region:
        return country
    regions = {name.upper(): name for name in known.subdivisions}
    if region not in regions:
        listed = ", ".join(regions.values()) or "none"
        raise ValueError(f'{country} has no region "{region}"; its regions are: {listed}')
    return f"{country}-{regions[region]}"


def _entries(value: object) -> list[str]:
    """Take a list, or one text with commas between the entries."""
    values = value if isinstance(value, list | tuple) else [value]
    texts = [str(each.date() if isinstance(each, datetime) else each) for each in values]
    return [entry.strip() for text in texts for entry in text.split(",") if entry.strip()]

"""Jira's times as the mirror stores them."""

from datetime import UTC, datetime, timedelta
from functools import cache

import orjson

from gadak.base import times

_USUAL_LENGTH = len("2026-01-01T09:00:00.000+0900")
_OFFSET_AT = len("2026-01-01T09:00:00.000")


def utc(value: object) -> str:
    """Read a time with an offset, or in epoch seconds or milliseconds. Raises ValueError."""
    try:
        if type(value) is str and len(value) == _USUAL_LENGTH and value[_OFFSET_AT] in "+-":
            # An issue has a dozen of these. orjson prints a time far quicker than `isoformat`.
            moment = datetime.fromisoformat(value[:_OFFSET_AT]) - _offset(value[_OFFSET_AT:])
            text = orjson.dumps(moment).decode()
            return text[1:24] + "Z" if moment.microsecond else text[1:20] + ".000Z"
        if type(value) is int or (type(value) is str and value.isdigit()):
            return _from_epoch(int(value))
        if type(value) is str:
            return times.stamp(times.parse(value))
    except (OverflowError, OSError) as error:
        raise ValueError(f"{value} is out of range for a time") from error
    raise ValueError("it is not a time")


def _from_epoch(number: int) -> str:
    milliseconds = number if number > 10**11 else number * 1000
    whole = datetime.fromtimestamp(milliseconds // 1000, UTC)
    return times.stamp(whole.replace(microsecond=milliseconds % 1000 * 1000))


@cache
def _offset(text: str) -> timedelta:
    return datetime.fromisoformat(f"2000-01-01T00:00{text}").utcoffset() or timedelta()

"""Time zones as people type them."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from gadak.base.errors import UsageError

_OFFSET = re.compile(r"(?:utc|gmt|z)?\s*(?:([+-])(0?\d|1[0-4])(?::?([0-5]\d))?)?")


def read_zone(text: str) -> tzinfo:
    """Read an offset such as `UTC-6` or a name such as `Asia/Seoul`, in any letter case."""
    name = text.strip().lower()
    if name and (offset := _OFFSET.fullmatch(name)):
        sign, hours, minutes = offset.groups("0")
        distance = timedelta(hours=int(hours), minutes=int(minutes))
        return timezone(-distance if sign == "-" else distance)
    for known in available_timezones():
        if known.lower() == name:
            return ZoneInfo(known)
    raise UsageError(f"{text} is not a time zone, such as UTC, UTC-6, +09:00 or Asia/Seoul.")

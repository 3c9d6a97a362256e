"""Working out the clock changes and the holidays that `[calendar]` stands for."""

import warnings
from bisect import bisect_left
from datetime import UTC, datetime, time, timedelta, tzinfo

from gadak.base import times
from gadak.base.times import read_zone
from gadak.model.settings import CalendarSettings
from gadak.model.work_calendar import SECONDS_A_DAY, ZoneOffset

HOLIDAY_YEARS = range(2000, 2051)

_FIRST_INSTANT = 0  # 1970
_LAST_INSTANT = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp())
# No zone has changed its clocks and changed them back within this time.
_SCAN_STEP = 6 * SECONDS_A_DAY


def zone_offsets(settings: CalendarSettings) -> list[ZoneOffset]:
    """Return the zone's offset in 1970 and each change of it until 2100. UTC has none."""
    if settings.timezone == "UTC":
        return []
    zone = read_zone(settings.timezone)
    offsets = [_offset_from(_FIRST_INSTANT, zone)]
    for start in range(_FIRST_INSTANT, _LAST_INSTANT, _SCAN_STEP):
        # `zoneinfo` does not list a zone's changes, so each is found by bisection.
        seconds = range(start, start + _SCAN_STEP + 1)
        if _offset_at(seconds[-1], zone) != offsets[-1].seconds:
            index = bisect_left(
                seconds, True, key=lambda second: _offset_at(second, zone) != offsets[-1].seconds
            )
            offsets.append(_offset_from(seconds[index], zone))
    return offsets


def _offset_at(instant: int, zone: tzinfo) -> int:
    offset = datetime.fromtimestamp(instant, zone).utcoffset() or timedelta()
    return int(offset.total_seconds())


def _offset_from(instant: int, zone: tzinfo) -> ZoneOffset:
    moment = datetime.fromtimestamp(instant, zone)
    second_before = (moment.astimezone(UTC) - timedelta(seconds=1)).astimezone(zone)
    begins_a_day = moment.time() == time() and moment.date() != second_before.date()
    first_day = moment.date() + timedelta(days=0 if begins_a_day else 1)
    return ZoneOffset(times.stamp(moment), str(first_day), _offset_at(instant, zone))


def holiday_names(settings: CalendarSettings) -> dict[str, str | None]:
    """Return each holiday's name by its day. One that the config lists has no name."""
    names: dict[str, str | None] = dict.fromkeys(settings.holidays)
    if settings.country:
        import holidays  # here, since it is slow to import and few mirrors name a country

        country, _, region = settings.country.partition("-")
        with warnings.catch_warnings():
            # Some countries warn that their lunar holidays are known for fewer years than these.
            warnings.simplefilter("ignore")
            public = holidays.country_holidays(
                country, subdiv=region or None, years=HOLIDAY_YEARS, language="en_US"
            )
        names.update((str(day), name) for day, name in public.items())
    return names

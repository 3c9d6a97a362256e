"""Finding the time zone of a backup. Its times are the server's local ones, without an offset."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from gadak.base.errors import UsageError
from gadak.base.zones import read_zone
from gadak.sources.exports.xml_records import Root

# Both are in the comment that opens the file. `jira.default.timezone` is only for display.
_ZONE_SETTINGS = (
    re.compile(r"jvm\.system\.timezone\s*[:=]\s*([\w/+:-]+)"),
    re.compile(r"user\.timezone\s*[:=]\s*([\w/+:-]+)"),
)
_EXPORT_TIME = re.compile(
    r"Exported on[\s_]*on\s*:[^\n]*?(?P<hour>\d\d?):(?P<minute>\d\d):\d\d"
    r"(?:\s(?P<half>[AP]M))?(?:\s(?P<zone>[A-Z]+)\b(?![+-]))?"
)
# Abbreviations that Java uses for one set of clock rules only.
_ABBREVIATIONS = {
    "UTC": "UTC",
    "CET": "Europe/Berlin",
    "CEST": "Europe/Berlin",
    "JST": "Asia/Tokyo",
    "KST": "Asia/Seoul",
    "PST": "America/Los_Angeles",
    "PDT": "America/Los_Angeles",
}
_QUARTER_HOUR = timedelta(minutes=15)


class BackupZone(NamedTuple):
    zone: tzinfo
    is_assumed: bool


def export_time(root: Root) -> datetime | None:
    """Return when the backup was made, which Jira records from version 6 on."""
    date = root.attributes.get("date", "")
    if not re.fullmatch(r"\d{12,13}", date):
        return None
    return datetime.fromtimestamp(int(date) / 1000, UTC)


def find_zone(root: Root) -> BackupZone:
    """Take the zone that the backup names, else its offset at the time of export, else UTC."""
    for setting in _ZONE_SETTINGS:
        if named := setting.search(root.comments):
            with suppress(UsageError):
                return BackupZone(read_zone(named[1]), is_assumed=False)
    local, exported = _EXPORT_TIME.search(root.comments), export_time(root)
    if local and local["zone"] in _ABBREVIATIONS:
        return BackupZone(read_zone(_ABBREVIATIONS[local["zone"]]), is_assumed=False)
    if local and exported:
        # An offset does not tell whether the server's clock changes in summer.
        return BackupZone(_offset(local, exported), is_assumed=True)
    return BackupZone(UTC, is_assumed=True)


def _offset(local: re.Match[str], exported: datetime) -> tzinfo:
    """Compare the times of day alone, because the date is written in the site's language."""
    hour = int(local["hour"])
    if local["half"]:
        hour = hour % 12 + (12 if local["half"] == "PM" else 0)
    ahead = timedelta(hours=hour - exported.hour, minutes=int(local["minute"]) - exported.minute)
    ahead = round(ahead / _QUARTER_HOUR) * _QUARTER_HOUR % timedelta(days=1)
    return timezone(ahead - timedelta(days=1) if ahead > timedelta(hours=13) else ahead)

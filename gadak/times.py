"""The mirror's one spelling of time: UTC to the millisecond, so text order is time order."""

from datetime import UTC, datetime


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat("T", "milliseconds")[:-6] + "Z"


def parse(text: str) -> datetime:
    """Read ISO 8601. A time without an offset is UTC, never the machine's zone."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def age(since: str) -> str:
    """How long ago a stamp was, roughly and in words."""
    seconds = (now() - parse(since)).total_seconds()
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)} {unit} ago"
    return "just now"

"""How values are spelt in a cell."""

from collections.abc import Sequence
from datetime import date, datetime, tzinfo

from gadak.export.imhotep.window import DAY, midnight

MARKER = "<TRUNCATED>"
CREATION = ""  # stands where a changelog entry's id would

Cells = dict[str, str]  # by column
Edit = tuple[str, Cells]  # the changelog entry that sets them, and the cells

_ESCAPES = str.maketrans({"\t": "\\t", "\n": "\\n", "\r": "\\r"})


def escape(text: str | None) -> str:
    if not text:
        return ""
    return text if text.isprintable() else text.translate(_ESCAPES)


def milliseconds(stamp: str) -> int:
    return round(datetime.fromisoformat(stamp).timestamp() * 1000)


def seconds(span: int) -> str:
    """Milliseconds less their fraction of a second, also when history predates creation."""
    return str(int(span / 1000))


def moment_cells(at: int, zone: tzinfo) -> tuple[str, str, str]:
    """`yyyyMMdd`, `yyyy-MM-dd HH:mm:ss` and epoch milliseconds."""
    local = datetime.fromtimestamp(at // 1000, zone).isoformat(" ")[:19]
    return local[:10].replace("-", ""), local, str(at)


def end_of_day(day: str | None, zone: tzinfo) -> str:
    try:
        return str(int(midnight(date.fromisoformat(day or "") + DAY, zone).timestamp()))
    except (ValueError, OverflowError):
        return ""


def cut_list(items: Sequence[str], separator: str, limit: int | None) -> str:
    whole = separator.join(items)
    if not limit or _length(whole) <= limit:
        return whole
    kept, room = [], limit - len(MARKER)
    for item in items:
        if (room := room - _length(item + separator)) < 0:
            break
        kept.append(item)
    return separator.join([*kept, MARKER])


def cut_text(text: str, limit: int | None) -> str:
    if not limit or _length(text) <= limit:
        return text
    return (
        text.encode("utf-16-le")[: 2 * (limit - len(MARKER))].decode("utf-16-le", "ignore") + MARKER
    )


def _length(text: str) -> int:
    """As Java counts it."""
    return len(text.encode("utf-16-le")) // 2

"""Recent usage, from daily snapshots of a lifetime count of views."""

import math
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

WINDOWS = (30, 60, 90)


class Usage(NamedTuple):
    views: int | None  # unknown until there are two snapshots
    days: int  # over which they came, which a gap can make more than the window


def recent_usage(snapshots: Sequence[tuple[date, int]], today: date, window: int) -> Usage:
    """Add up the rises between `snapshots`, oldest first. A fall is a reset, and adds nothing."""
    steps = [
        (max(total - before, 0), (day - earlier).days)
        for (earlier, before), (day, total) in pairwise(snapshots)
        if 0 <= (today - day).days < window
    ]
    if not steps:
        return Usage(None, 0)
    return Usage(sum(views for views, _ in steps), sum(days for _, days in steps))


def weight(views: int | None) -> float:
    """Return what a search multiplies the text score by. The 2 keeps it above zero."""
    return math.log10((views or 0) + 2)

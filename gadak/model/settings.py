"""The settings that a mirror is derived with.

The mirror stores them, so that reading it, deriving it again and upgrading it need no config.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

STALE_DAYS = 14.0


class CalendarSettings(NamedTuple):
    """`[calendar]`, with each value in the one spelling that the config's reader gives it."""

    timezone: str = "UTC"
    days: Sequence[str] = ("mon", "tue", "wed", "thu", "fri")
    hours: Sequence[str] = ("09:00-17:00",)  # more than one range for a day with a break
    holidays: Sequence[str] = ()
    country: str | None = None  # such as `KR` or `DE-BY`


class FlowSettings(NamedTuple):
    """`[flow]`. Each list holds names or ids."""

    blocking_link_types: Sequence[str] | None = None  # None: those that speak of blocking
    blocked_statuses: Sequence[str] = ()
    discarded_resolutions: Sequence[str] | None = None  # also done statuses; None: the usual ones
    bots: Sequence[str] | None = None  # None: not chosen, so likely ones are pointed out
    restart_in_backlog: bool = False


class Settings(NamedTuple):
    """Each value is stored as JSON, under the name that it has here."""

    fields: Mapping[str, str] = {}  # a field's id or name, by alias
    statuses: Mapping[str, str] = {}  # a category, by status id
    body_fields: Sequence[str] = ()
    clone_link_types: Sequence[str] = ()
    me: str | None = None  # who `:me` is, if not the account that syncs
    calendar: Mapping[str, Any] = {}  # the arguments of a `CalendarSettings`
    flow: Mapping[str, Any] = {}  # the arguments of a `FlowSettings`
    groups: Mapping[
        str, Mapping[str, str]
    ] = {}  # for each dimension, the JQL of each of its values
    stale_days: float = STALE_DAYS  # unfinished work is stale after so long in one status
    config_checksum: int | None = None  # of the config that was last applied, to notice an edit


class ConfiguredSettings(NamedTuple):
    """Those settings that one config file states. It need not state any."""

    values: Mapping[str, Any] = {}  # by their names in `Settings`
    config_file: str | None = None  # None if they do not come from a file

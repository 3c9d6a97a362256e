"""The settings that a mirror is derived with.

The mirror stores them, so that reading it, deriving it again and upgrading it need no config.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Settings(NamedTuple):
    """Each value is stored as JSON, under the name that it has here."""

    fields: Mapping[str, str] = {}  # a field's id or name, by alias
    statuses: Mapping[str, str] = {}  # a category, by status id
    body_fields: Sequence[str] = ()
    clone_link_types: Sequence[str] = ()


class ConfiguredSettings(NamedTuple):
    """Those settings that one config file states. It need not state any."""

    values: Mapping[str, Any] = {}  # by their names in `Settings`
    config_file: str | None = None  # None if they do not come from a file

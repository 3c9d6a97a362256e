"""What the readers of export files are given, and what they hand on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Protocol

from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.model.catalog import Catalog
from gadak.model.issue_keys import split_issue_key

Payload = dict[str, Any]  # an issue, or a part of one, in the shape of Jira's REST API
DateOrder = Literal["dmy", "mdy"]


class Format(IntEnum):
    """The kinds of export, from the poorest to the richest."""

    CSV = 1
    XML = 2
    REST = 3
    BACKUP = 4


class BadFileError(GadakError):
    """A file cannot be read. The message names the place in it, and the caller adds the file."""


@dataclass(slots=True)
class IssueCopy:
    """What one kind of export says about an issue.

    A field that the file does not have is absent from the payload, and one that is unset is None.
    """

    format: Format
    payload: Payload
    # This tells that a file is being read again, even if a flag now changes what its times mean.
    updated_as_written: str | None = None
    zone_is_assumed: bool = False
    has_all_fields: bool = False  # whether it was exported with all fields, and not a selection
    history_is_current: bool = False  # whether it has a changelog that reaches its `updated`
    # A CSV file has a column only for some kinds of link, each given as `outward blocks`.
    link_columns: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return str(self.payload["key"])

    @property
    def project_key(self) -> str:
        return split_issue_key(self.key)[0]

    @property
    def fields(self) -> Payload:
        fields: Payload = self.payload["fields"]
        return fields


@dataclass
class FileFacts:
    """What a file says besides its issues. It is complete once the issues have been read."""

    catalog: Catalog = field(default_factory=Catalog)
    site_url: str | None = None
    exported_at: str | None = None
    account_zone: str | None = None  # of whoever exported it, in which JQL reads its dates
    total: int = 0  # how many issues the search found, of which the file may hold just a part
    warnings: list[str] = field(default_factory=list)


class Spool(Protocol):
    """Temporary storage on disk, which takes lines in any order and gives them back by group."""

    def fill(self, lines: Iterable[tuple[str, str, str]]) -> None: ...
    def lines(self, group: str) -> Iterator[str]: ...
    def close(self) -> None: ...


class ReadOptions(NamedTuple):
    """The flags of `gadak import`, and what reading a large backup needs."""

    make_spool: Callable[[], Spool]
    progress: Progress
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None

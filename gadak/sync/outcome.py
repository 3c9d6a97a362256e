"""What a sync tells its caller, when it ends."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Planned(NamedTuple):
    action: str  # `fetch`, `remove` or `keep`
    key: str
    reason: str  # such as `missing`, `changed`, `gone`, `expired` or `archived`


@dataclass
class Outcome:
    source: str
    noun: str
    added: int = 0
    updated: int = 0
    removed: int = 0
    archived: int = 0  # found to be archived by this run
    total: int = 0
    requests: int = 0
    seconds: float = 0
    failed: dict[str, str] = field(default_factory=dict)  # the cause, by key
    problems: list[str] = field(default_factory=list)  # each makes the run exit 1
    planned: list[Planned] = field(default_factory=list)  # what a dry run would do

    @property
    def fetched(self) -> int:
        return self.added + self.updated

"""Tools for writing the demo's history: dice, invented words, and a script played in time order.

The story is told in working days from its start, with the fraction as the time of day. Only
playing it turns those into dates, so it is the same story whichever day it ends on.
"""

import math
import random
import tomllib
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from itertools import count, islice
from typing import Any, TypeVar

from gadak.demo.catalog import FakeUser
from gadak.demo.site import FakeIssue

T = TypeVar("T")

END = 390  # working days in 18 months
NEVER = math.inf
WORDS = tomllib.loads(files("gadak.demo").joinpath("words.toml").read_text(encoding="utf-8"))

_OFFICE_OPENS = time(8, tzinfo=UTC)
OFFICE_SECONDS = 9 * 3600


class Dice:
    """Seeded randomness. It uses only `random()`, whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self._random()

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self.between(0, len(choices)))]

    def shuffled(self, choices: Sequence[T]) -> list[T]:
        return sorted(choices, key=lambda _: self._random())

    def skewed(self, median: float, spread: float = 0.7) -> float:
        """Return a log-normal duration: like real waits, mostly short and sometimes very long."""
        radius = math.sqrt(-2 * math.log(1 - self._random()))
        return median * math.exp(spread * radius * math.cos(math.tau * self._random()))

    def spread(self, number: int, low: float, high: float) -> list[float]:
        """Return random times in order, one in each equal part of the range, so no gap is long."""
        return [low + (high - low) * (n + self._random()) / number for n in range(number)]


@dataclass(frozen=True)
class StorySubject:
    """What one issue is about. `template` is a row of the words file."""

    topic: dict[str, Any]
    type: str
    template: str
    variant: str

    def say(self, text: str) -> str:
        return text.replace("{x}", self.variant)

    def part(self, index: int) -> str:
        return self.say(self.template.split(" | ")[index])


def subjects(topic: dict[str, Any], dice: Dice) -> Iterator[StorySubject]:
    """Yield subjects without end. No title is repeated until all have been used."""
    kinds = {"Bug": "bugs", "Story": "stories", "Task": "tasks"}
    rows = [
        (type, template, dice.shuffled(topic["variants"]))
        for type, name in kinds.items()
        for template in topic[name]
    ]
    for turn in count():
        for type, template, variants in dice.shuffled(rows):
            yield StorySubject(topic, type, template, variants[turn % len(variants)])


class Script:
    def __init__(self, today: date) -> None:
        self._days = _weekdays(today, -1, END)[::-1]
        self._days += _weekdays(today - timedelta(days=1), 1, END)
        self._cues: list[tuple[float, Callable[..., object], tuple[Any, ...], dict[str, Any]]] = []

    def instant(self, day: float) -> datetime:
        whole, fraction = divmod(day, 1)
        opening = datetime.combine(self._days[int(whole)], _OFFICE_OPENS)
        return opening + timedelta(seconds=int(fraction * OFFICE_SECONDS))

    def day_of(self, instant: datetime) -> float:
        """Return the story's time for an instant within office hours."""
        whole = bisect_left(self._days, instant.date())
        return whole + (instant - self.instant(whole)).total_seconds() / OFFICE_SECONDS

    def cue(self, day: float, action: Callable[..., object], *args: Any, **fields: Any) -> None:
        """Call `action(..., at=)` on that day, if it comes before the story ends.

        Issues and their keys do not exist until then, so a callable argument is called first.
        """
        if day < END:
            self._cues.append((day, action, args, fields))

    def play(self) -> None:
        self._cues.sort(key=lambda cue: cue[0])
        for day, action, args, fields in self._cues:
            values = {name: _evaluated(value) for name, value in fields.items()}
            action(*map(_evaluated, args), at=self.instant(day), **values)
        self._cues.clear()


@dataclass(eq=False)
class Ticket:
    """An issue that is planned. Calling it gives the issue, once the script has created it."""

    subject: StorySubject
    created: float
    reporter: FakeUser
    owner: FakeUser
    points: int | None = None
    started: float = NEVER
    reviewed: float = NEVER
    finished: float = NEVER  # for the last time
    issue: FakeIssue | None = None

    def __call__(self) -> FakeIssue:
        assert self.issue, "the script acts on an issue before creating it"
        return self.issue


def _evaluated(value: Any) -> Any:
    return value() if callable(value) else value


def _weekdays(origin: date, step: int, number: int) -> list[date]:
    days = (origin + timedelta(days=step * n) for n in count(1))
    return list(islice((day for day in days if day.weekday() < 5), number))

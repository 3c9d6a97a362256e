"""Test the forecast on a mirror's own past: ask at earlier instants, and compare with what came."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from math import inf, log
from statistics import fmean
from typing import NamedTuple

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.progress import Progress
from gadak.forecast import history, rates
from gadak.forecast.chances import PERCENTS, NextIssues, OpenIssues, Outlook
from gadak.forecast.predict import SOON_DAYS, most_of, start_of
from gadak.metrics.selection import select
from gadak.query.lens import Lens
from gadak.query.reader import Reader

MAX_INSTANTS = 40
MIN_STEP_DAYS = 14
ITEM_COUNTS = (10, 30, 100)
MIN_OPEN = 3  # Smaller epics and components are not asked about.
MAX_GROUPS = 8  # of each kind at each instant: those that have the newest open issues


@dataclass
class Scores:
    """The outcome of every statement that could be judged."""

    instants: int = 0
    asked: int = 0
    declined: int = 0
    next_held: dict[int, list[bool]] = field(default_factory=lambda: defaultdict(list))
    next_losses: list[float] = field(default_factory=list)
    count_held: dict[int, list[bool]] = field(default_factory=lambda: defaultdict(list))
    count_losses: list[float] = field(default_factory=list)
    count_errors: list[float] = field(default_factory=list)
    most_held: list[bool] = field(default_factory=list)
    all_given: list[bool] = field(default_factory=list)
    all_missed: list[bool] = field(default_factory=list)

    def judge_next(self, outlook: Outlook, count: int, took: float, known: int) -> None:
        """Judge the dates for `count` issues, given the days that they took and that are known."""
        for percent in PERCENTS:
            # Judging a later date only where the work was early would flatter the forecast.
            if (days := outlook.days_for(count, percent)) and days <= known:
                self.next_held[percent].append(took <= days)
                self.next_losses.append(_pinball(log(min(took, known) / days), percent))

    def judge_open(self, outlook: Outlook, took: list[float], known: int) -> None:
        """Judge a forecast of open issues, given the days that each took, in order."""
        size = len(took)
        if known >= SOON_DAYS:
            finished = sum(days <= SOON_DAYS for days in took)
            for percent in PERCENTS:
                surplus = finished - outlook.at_least(SOON_DAYS, percent, size)
                self.count_held[percent].append(surplus >= 0)
                self.count_losses.append(_pinball(-surplus / size, percent))
                if percent == 50:
                    self.count_errors.append(abs(surplus) / size)
        if (days := outlook.days_for(most_of(size), 85)) and days <= known:
            self.most_held.append(took[most_of(size) - 1] <= days)
        days = outlook.days_for(size, 85)
        self.all_given.append(days is not None)
        if days is None or days <= known:
            self.all_missed.append(days is not None and took[-1] > days)

    def rows(self) -> list["ScoreRow"]:
        return [
            *(
                _share(f"next_{each}", f"The next N issues: the {each}% date held", held)
                for each in PERCENTS
                for held in [self.next_held[each]]
            ),
            _mean("next_loss", "The next N issues: pinball loss", self.next_losses),
            *(
                _share(f"count_{each}", f"Within {SOON_DAYS} days: the {each}% count held", held)
                for each in PERCENTS
                for held in [self.count_held[each]]
            ),
            _mean(
                "count_error", f"Within {SOON_DAYS} days: error of the 50% count", self.count_errors
            ),
            _mean("count_loss", f"Within {SOON_DAYS} days: pinball loss", self.count_losses),
            _share("most_85", "Most issues: the 85% date held", self.most_held),
            _share("all_given", "All issues: an 85% date was given", self.all_given),
            _share("all_missed", "All issues: it was given and missed", self.all_missed),
        ]


class ScoreRow(NamedTuple):
    name: str
    label: str
    value: float | None  # None if nothing could be judged
    judged: int
    is_share: bool


def _share(name: str, label: str, outcomes: list[bool]) -> ScoreRow:
    return _mean(name, label, outcomes)._replace(is_share=True)


def _mean(name: str, label: str, values: Sequence[float]) -> ScoreRow:
    return ScoreRow(name, label, fmean(values) if values else None, len(values), is_share=False)


def _pinball(excess: float, percent: int) -> float:
    """Return the loss of a bound that the outcome exceeded by so much, or else fell short of."""
    return excess * (percent / 100 if excess > 0 else percent / 100 - 1)


class _Outcomes:
    """What really happened, as the mirror shows it before it is rewound any further."""

    def __init__(self, db: Reader, projects: Sequence[str], end: datetime) -> None:
        self.finishes: dict[str, datetime] = {}
        self.deliveries: dict[str, list[datetime]] = defaultdict(list)
        query = """SELECT item_id, project_key, finished_at, delivered_at IS NOT NULL
            FROM standard_issues JOIN issue_flow USING (item_id)
            WHERE finished_at IS NOT NULL ORDER BY finished_at"""
        for item_id, project, at, is_delivered in db.execute(query):
            self.finishes[item_id] = times.parse(at).astimezone(end.tzinfo)
            if is_delivered and (not projects or project in projects):
                self.deliveries[project].append(self.finishes[item_id])

    def instants(self) -> list[datetime]:
        """Return evenly spaced instants between the first delivery and the last."""
        if not self.deliveries:
            return []
        first = min(each[0] for each in self.deliveries.values())
        span = (max(each[-1] for each in self.deliveries.values()) - first).days
        step = max(MIN_STEP_DAYS, -(-span // MAX_INSTANTS))
        return [first + timedelta(days) for days in range(step, span, step)]

    def last_day(self) -> date:
        """Return the day of the last finish. A mirror may be synced long after its site stopped."""
        return max(self.finishes.values()).date()


def backtest(db: Reader, projects: Sequence[str], days: int, progress: Progress) -> Scores:
    """Score the forecasts for these projects, or for all. It leaves the reader rewound."""
    db.show_caveats(history.TABLES_READ)
    outcomes = _Outcomes(db, select(db, projects=projects).projects, start_of(db))
    if not (instants := outcomes.instants()):
        raise GadakError(
            f"There is nothing to back-test: the deliveries span at most {MIN_STEP_DAYS} days."
        )
    scores, last_day = Scores(instants=len(instants)), outcomes.last_day()
    progress.start("Past days to forecast from", len(instants))
    db.look_through(Lens(as_of=times.stamp(instants[0])))
    for now in instants:
        db.move_to(times.stamp(now))
        _judge_instant(db, now, days, outcomes, (last_day - now.date()).days, scores)
        progress.advance(1)
    return scores


def _judge_instant(
    db: Reader, now: datetime, days: int, outcomes: _Outcomes, known: int, scores: Scores
) -> None:
    def took(finish: datetime | None) -> float:
        return max(1, (finish.date() - now.date()).days) if finish else inf

    for project, deliveries in outcomes.deliveries.items():
        if deliveries[0] > now:
            continue
        groups = list(_groups(db, project))
        scores.asked += len(ITEM_COUNTS) + len(groups)
        sample = history.sample_projects(db, [project], now, days)
        if history.shortfall_of(sample, for_deliveries=True):
            scores.declined += len(ITEM_COUNTS)
        else:
            later = [finish for finish in deliveries if finish > now]
            for count in ITEM_COUNTS:
                last = later[count - 1] if len(later) >= count else None
                scores.judge_next(NextIssues(sample), count, took(last), known)
        if history.shortfall_of(sample, for_deliveries=False):
            scores.declined += len(groups)
            continue
        if not groups:
            continue
        prospects = rates.prospects(db, [project], now, days)
        for members in groups:
            outlook = OpenIssues(prospects[key] for key in members.values())
            spans = sorted(took(outcomes.finishes.get(item_id)) for item_id in members)
            scores.judge_open(outlook, spans, known)


def _groups(db: Reader, project: str) -> Iterator[dict[str, str]]:
    """Yield the open issues of a project's epics and components, as keys by item id."""
    query = """SELECT item_id, key, epic_key, components FROM standard_issues
        WHERE project_key = ? AND status_category != 'done' ORDER BY created_at DESC, key"""
    epics: dict[str, dict[str, str]] = defaultdict(dict)
    components: dict[str, dict[str, str]] = defaultdict(dict)
    for item_id, key, epic, names in db.execute(query, [project]):
        if epic:
            epics[epic][item_id] = key
        for name in json.loads(names or "[]"):
            components[name][item_id] = key
    for groups in (epics, components):
        yield from [members for members in groups.values() if len(members) >= MIN_OPEN][:MAX_GROUPS]

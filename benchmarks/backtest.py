"""How often would the forecast's dates have held? `python -m benchmarks.backtest MIRROR`

Forecasts are made with `--as-of` at regular steps through a mirror's history, and each date is
compared with what then happened. docs/FORECAST.md has the results.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.forecast.predict import Forecast, Question, predict
from gadak.forecast.simulate import PERCENTS
from gadak.maintain.opening import open_reader
from gadak.query.lens import WHOLE_MIRROR, Lens
from gadak.query.reader import Reader

ITEMS = 10
KINDS = (f"--items {ITEMS}", "--epic", "--version")

_FINISHES = """SELECT item_id, finished_at, discarded FROM issue_flow JOIN issues USING (item_id)
    WHERE hierarchy_level = 0 AND finished_at IS NOT NULL ORDER BY finished_at"""
_OPEN = """SELECT item_id, epic_key, value FROM issues LEFT JOIN json_each(fix_version_ids)
    WHERE hierarchy_level = 0 AND status_category != 'done'"""


class Finish(NamedTuple):
    day: date
    at: str
    discarded: bool


class Trial(NamedTuple):
    kind: str
    forecast: Forecast | None  # None if the history was too thin
    finished_on: date | None  # None if the work never was finished


def backtest(path: str, step_days: int = 14) -> Iterator[Trial]:
    """Yield a trial for each question that could have been asked at each step."""
    with closing(_open(path, WHOLE_MIRROR)) as db:
        finishes = {
            item_id: Finish(date.fromisoformat(str(db.calendar().day_of(at))), at, discarded)
            for item_id, at, discarded in db.execute(_FINISHES)
        }
    days = [finish.day for finish in finishes.values()]
    for offset in range(0, (max(days) - min(days)).days, step_days):
        as_of = min(days) + timedelta(offset)
        with closing(_open(path, Lens(as_of=as_of))) as db:
            for kind, question, finished_on in _questions(db, finishes):
                try:
                    forecast = predict(db, question)
                except GadakError:
                    yield Trial(kind, None, finished_on)
                    continue
                # A date after the history's end cannot be judged, unless the work was early.
                # Counting only those early ones would flatter the forecast, so none counts.
                dates = [row for row in forecast.dates if row.day and row.day <= max(days)]
                yield Trial(kind, forecast._replace(dates=tuple(dates)), finished_on)


def _questions(
    db: Reader, finishes: dict[str, Finish]
) -> Iterator[tuple[str, Question, date | None]]:
    """Yield each question, with the day on which the work that was open then was finished."""
    instant = db.instant or ""
    later = [each.day for each in finishes.values() if each.at > instant and not each.discarded]
    yield KINDS[0], Question(items=ITEMS), later[ITEMS - 1] if len(later) >= ITEMS else None
    work: dict[tuple[str, Question], set[str]] = defaultdict(set)
    for item_id, epic, version in db.execute(_OPEN).fetchall():
        if epic:
            work[KINDS[1], Question(epic=epic)].add(item_id)
        if version:
            work[KINDS[2], Question(version=version)].add(item_id)
    for (kind, question), item_ids in work.items():
        is_finished = item_ids <= finishes.keys()
        yield kind, question, max(finishes[each].day for each in item_ids) if is_finished else None


def _open(path: str, lens: Lens) -> Reader:
    return open_reader(path, lens, notify=lambda _line: None)


def held(trials: list[Trial], percent: int) -> tuple[int, int]:
    """Return how many of the dates at this confidence held, and how many could be judged."""
    outcomes = [
        trial.finished_on is not None and trial.finished_on <= row.day
        for trial in trials
        for row in (trial.forecast.dates if trial.forecast else ())
        if row.percent == percent and row.day
    ]
    return sum(outcomes), len(outcomes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mirror")
    parser.add_argument("--step", type=int, default=14, help="days between forecasts")
    args = parser.parse_args()
    trials = list(backtest(args.mirror, args.step))
    print("| Forecast | Asked | Declined |", *(f"{percent}% date held |" for percent in PERCENTS))
    print("|---" * (3 + len(PERCENTS)) + "|")
    for kind in KINDS:
        asked = [trial for trial in trials if trial.kind == kind]
        cells = [f"`{kind}`", str(len(asked)), str(sum(not trial.forecast for trial in asked))]
        for percent in PERCENTS:
            kept, judged = held(asked, percent)
            cells.append(f"{kept} of {judged} ({kept / judged:.0%})" if judged else "none")
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

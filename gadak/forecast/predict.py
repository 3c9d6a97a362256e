"""From a question to dates, or to the reason why there are none. See docs/FORECAST.md."""

import sqlite3
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from gadak.base.errors import GadakError
from gadak.forecast.sample import Epic, Sample, find_epic, sample, synced_on
from gadak.forecast.simulate import HORIZON_YEARS, TRIALS, days_needed
from gadak.query.filters import check_projects

MIN_DAYS = 14
MIN_FINISHED = 10
MIN_BUSY_DAYS = 5  # one bulk close is no pace
MIN_OF_EPIC = 2


def predict(
    db: sqlite3.Connection, work: str | int, projects: Sequence[str], days: int, seed: int
) -> dict[str, Any]:
    """`work` is an epic's key or a number of issues. The result is what `--json` prints."""
    today = synced_on(db)
    check_projects(db, projects)
    epic = find_epic(db, work) if isinstance(work, str) else None
    items = epic.open if epic else int(work)
    answer: dict[str, Any] = {
        "epic": epic and {"key": epic.key, "summary": epic.summary, "issues": epic.issues},
        "items": items,
        "synced_on": today.isoformat(),
        "forecast": [],
        "sample": None,
    }
    if not items:
        return answer
    scope = list(projects) or (epic.projects if epic else [])
    history = sample(db, scope, today, days, epic)
    _require_enough(history, days, epic, scope)
    own = history.of_epic if epic else None
    needed = days_needed(history.daily, items, own=own, seed=seed)
    if not needed[50]:
        pace = f"{own or sum(history.daily):,} in {len(history.daily):,} days"
        raise GadakError(
            f"At the recent pace of {pace}, this takes more than {HORIZON_YEARS} years,"
            " which is too far to forecast. Ask about fewer issues with --items."
        )
    answer["forecast"] = [
        {"percent": percent, "days": n, "date": _day(today, n) if n else None}
        for percent, n in needed.items()
    ]
    answer["sample"] = {
        "projects": scope,
        "first_day": history.first_day.isoformat(),
        "last_day": _day(today, -1),
        "days": len(history.daily),
        "idle_days": history.daily.count(0),
        "finished": sum(history.daily),
        "finished_in_epic": own,
        "trials": TRIALS,
        "seed": seed,
    }
    return answer


def _day(start: date, days: int) -> str:
    return (start + timedelta(days)).isoformat()


def _require_enough(history: Sample, asked: int, epic: Epic | None, scope: list[str]) -> None:
    days, finished = len(history.daily), sum(history.daily)
    busy = days - history.daily.count(0)
    if days < MIN_DAYS:
        reason = f"whole days: {days}, of {MIN_DAYS} needed"
    elif finished < MIN_FINISHED:
        reason = f"issues finished in {days} days: {finished}, of {MIN_FINISHED} needed"
    elif busy < MIN_BUSY_DAYS:
        reason = f"days with a finish: {busy}, of {MIN_BUSY_DAYS} needed"
    elif epic and history.of_epic < MIN_OF_EPIC:
        reason = (
            f"issues of {epic.key} finished in {days} days: {history.of_epic},"
            f" of {MIN_OF_EPIC} needed"
        )
    else:
        return
    step = "Try a larger --days." if days == asked else "There is no earlier history to sample."
    if epic:
        step += (
            f" `gadak forecast --items {epic.open} --project {','.join(scope)}` gives the dates"
            " if the team did nothing else."
        )
    raise GadakError(f"The history is too thin to forecast ({reason}). {step}")

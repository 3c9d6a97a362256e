"""Every metric, worked out the slow and plain way from snapshots. It shares no code with gadak."""

from datetime import timedelta
from itertools import pairwise, product
from math import ceil
from statistics import mean, median

from tests.metrics.histories import CATEGORIES

LEVELS = ("open", "wip", "blocked", "age", "status_age")
SPRINT_METRICS = ("committed", "added", "removed", "velocity", "carried_over")
DURATIONS = ("cycle_time", "lead_time", "blocked_time", "time_in_status", "response_time")
DURATIONS += ("age", "status_age")
DAY = timedelta(days=1)


def team(values):
    """The group that the tests' config defines."""
    if values["project"] == "NMB" and "API" in values["components"]:
        return "Payments"
    return "Bugs" if values["type"] == "Bug" else None


class Evaluator:
    def __init__(self, history, today):
        """`today` is the instant whose values events and durations go by."""
        self.today = today
        self.work = [work for work in history.work.values() if work.created <= today]
        self.sprints = [s for s in history.sprints if s.close and s.close <= today]

    def category(self, work, time):
        return CATEGORIES[work.at(time)["status"]]

    def is_blocked(self, work, time):
        values = work.at(time)
        waits = any(self.category(other, time) != "done" for other in values["blockers"])
        return self.category(work, time) != "done" and bool(values["flagged"] or waits)

    def moments(self, work):
        return [at for at, _ in work.snapshots if at <= self.today]

    def started(self, work):
        return next((t for t in self.moments(work) if self.category(work, t) == "inprogress"), None)

    def finished(self, work):
        finish = None
        for time in self.moments(work):
            finish = (finish or time) if self.category(work, time) == "done" else None
        return finish

    def is_discarded(self, work, time):
        return work.at(time)["resolution"] == "Duplicate"

    def days(self, work, since, until, test):
        """The days between two times on which `test(time)` holds."""
        since = max(since, work.created)
        blockers = {other for _, values in work.snapshots for other in values["blockers"]}
        cuts = {t for each in (work, *blockers) for t in self.moments(each) if since < t < until}
        spans = pairwise(sorted({since, until, *cuts})) if since < until else ()
        return sum((end - start) / DAY for start, end in spans if test(start))

    def facts(self, metric, work, since, until):
        """Yield (value, what the fact itself says about dimensions) for one issue and period."""
        start, finish = self.started(work), self.finished(work)

        def within(time):
            return time is not None and since <= time < until and time <= self.today

        if metric in LEVELS:
            category = self.category(work, until)
            if metric == "age" and category == "inprogress":
                yield (until - start) / DAY, {}
            if metric == "status_age" and category == "inprogress":
                moments = [time for time in self.moments(work) if time <= until]
                moves = [
                    time
                    for before, time in pairwise(moments)
                    if work.at(before)["status"] != work.at(time)["status"]
                ]
                yield (until - max([work.created, *moves])) / DAY, {}
            counts = {"open": category != "done", "wip": category == "inprogress"}
            if counts.get(metric) or (metric == "blocked" and self.is_blocked(work, until)):
                yield 1, {}
        elif metric in SPRINT_METRICS:
            for sprint in self.sprints:
                if within(sprint.close):
                    yield from self.sprint_facts(metric, work, sprint)
        elif (metric == "created" and within(work.created)) or (
            metric == "started" and within(start)
        ):
            yield 1, {}
        elif metric == "reopened":
            for before, time in pairwise(self.moments(work)):
                was, now = self.category(work, before), self.category(work, time)
                if was == "done" and now != "done" and within(time):
                    yield 1, {}
        elif metric == "logged_hours":
            yield from ((h, {"author": who}) for time, who, h in work.worklogs if within(time))
        elif metric == "response_time" and within(work.created):
            reporter = work.at(self.today)["reporter"]
            replies = [t for t, who in work.comments if who != reporter and t <= self.today]
            yield from (((time - work.created) / DAY, {}) for time in replies[:1])
        elif metric == "days_blocked":
            yield self.days(work, since, until, lambda t: self.is_blocked(work, t)), {}
        elif metric == "days_in_status":
            for status in (name for name, category in CATEGORIES.items() if category != "done"):
                yield self.days_in(work, status, since, until), {"status": status}
        elif within(finish) and self.is_discarded(work, self.today):
            yield from [(1, {})] * (metric == "discarded")
        elif within(finish):
            yield from self.delivery_facts(metric, work, start, finish)

    def days_in(self, work, status, since, until):
        return self.days(work, since, until, lambda time: work.at(time)["status"] == status)

    def delivery_facts(self, metric, work, start, finish):
        def is_active(time):
            return self.category(work, time) == "inprogress" and not self.is_blocked(work, time)

        if metric == "throughput":
            yield 1, {}
        elif metric == "lead_time":
            yield (finish - work.created) / DAY, {}
        elif start is None:
            return
        elif metric == "cycle_time":
            yield (finish - start) / DAY, {}
        elif metric == "blocked_time":
            yield self.days(work, start, finish, lambda t: self.is_blocked(work, t)), {}
        elif metric == "flow_efficiency":
            yield (self.days(work, start, finish, is_active), (finish - start) / DAY), {}
        elif metric == "time_in_status":
            for status in CATEGORIES:
                yield self.days_in(work, status, start, finish), {"status": status}

    def sprint_facts(self, metric, work, sprint):
        times = [sprint.start, *(t for t in self.moments(work) if sprint.start < t < sprint.close)]
        inside = [t for t in times if work.at(t) and work.at(t)["sprint"] == sprint.name]
        if not inside:
            return
        entry, left = inside[0], next((t for t in times if t > inside[-1]), None)
        stayed_done = all(self.category(work, time) == "done" for time in inside)
        is_done = self.category(work, sprint.close) == "done"
        when = {
            "committed": entry == sprint.start and not stayed_done and entry,
            "added": entry > sprint.start and not stayed_done and entry,
            "removed": left,
            "velocity": not left
            and is_done
            and not stayed_done
            and not self.is_discarded(work, sprint.close)
            and sprint.close,
            "carried_over": not left and not is_done and sprint.close,
        }[metric]
        if when:
            yield work.at(when)["story_points"] or 0, {"sprint": sprint.name}

    def values_of(self, work, time):
        values = dict(work.at(time))
        if values["parent"]:
            values["epic"] = values["parent"].at(time)["epic"]
        return values | {"team": team(values), "component": values["components"] or [None]}

    def figure(self, name, since, until, by=(), keep=None, level=None, top=None):
        """Return a figure for each group that has facts. `top` has the groups to keep apart."""
        metric, _, argument = name.partition(":")
        level = level or ("all" if metric == "logged_hours" else "standard")
        groups = {}
        for work in self.work:
            time = until if metric in LEVELS else self.today
            if work.created > time:
                continue
            values = self.values_of(work, time)
            own_level = {"Epic": "epic", "Sub-task": "subtask"}.get(values["type"], "standard")
            if level not in ("all", own_level) or (keep and not keep(values)):
                continue
            own = {}
            for value, says in self.facts(metric, work, since, until):
                value = {"story_points": values["story_points"] or 0, "issues": 1}.get(
                    argument, value
                )
                cells = [(values | says)[each] for each in by]
                found = product(*(cell if isinstance(cell, list) else [cell] for cell in cells))
                for group in {
                    g if top is None or g in top else ("(other)",) * len(by) for g in found
                }:
                    own.setdefault(group, []).append(value)
            for group, found in own.items():
                groups.setdefault(group, []).extend(
                    [sum(found)] if metric == "time_in_status" else found
                )
        return {group: add_up(metric, argument, values) for group, values in groups.items()}


def add_up(metric, argument, values):
    if metric == "flow_efficiency":
        return 100 * sum(part for part, _ in values) / sum(whole for _, whole in values)
    if metric not in DURATIONS:
        return sum(values)
    statistic = argument or ("mean" if metric == "time_in_status" else "median")
    if statistic.startswith("p"):
        return sorted(values)[ceil(int(statistic[1:]) * len(values) / 100) - 1]
    return {"median": median, "mean": mean, "sum": sum, "count": len}[statistic](values)


def when_empty(name):
    metric, _, argument = name.partition(":")
    has_no_zero = metric in DURATIONS and argument not in ("sum", "count")
    return None if has_no_zero or metric == "flow_efficiency" else 0

"""The charts as one HTML file that needs nothing else."""

import base64
import hashlib
import sqlite3
from datetime import datetime
from importlib.resources import files
from pathlib import Path

import jinja2

from gadak.base.atomic_write import atomic_write
from gadak.base.errors import GadakError
from gadak.base.mirror_file import DEMO_SITE
from gadak.query.freshness import warning
from gadak.report.charts import Chart, read_charts, steps
from gadak.report.scope import Scope


def render(db: sqlite3.Connection, scope: Scope, stale_days: float) -> str:
    charts = read_charts(db, scope, stale_days)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gadak.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(digest=_digest, moment=_moment, number=_number, counted=_counted)
    query = """SELECT (SELECT site FROM sync_state WHERE source_id = 'jira'),
        (SELECT summary FROM issues_full WHERE key = ?)"""
    site, epic_summary = db.execute(query, [scope.epic]).fetchone()
    return environment.get_template("report.html").render(
        scope=scope,
        site=site,
        demo=site == DEMO_SITE,
        warning=warning(db),
        epic_summary=epic_summary,
        stale_days=stale_days,
        charts=charts,
        rows={name: chart.rows for name, chart in charts.items()},
        sprint_unit=_sprint_unit(charts["sprints"]),
        style=_asset("page/report.css"),
        script=_asset("page/report.js"),
        library=f"/*\n{_asset('vendor/LICENSE.md')}*/\n{_asset('vendor/chart.umd.min.js')}",
        **steps(scope),
    )


def save(path: Path, page: str) -> None:
    try:
        if path.exists() and not path.is_file():
            raise GadakError(f"{path} is not a file. Give --out a name such as report.html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_bytes(page.encode())
    except OSError as error:
        raise GadakError(f"Cannot write to {path}: {error.strerror}. Try another --out.") from error


def _sprint_unit(sprints: Chart) -> str:
    """Points would hide most of the work of a team that seldom estimates."""
    issues = sum(row["committed"] + row["added"] for row in sprints.rows)
    unestimated = sum(row["unestimated"] for row in sprints.rows)
    return "points" if 2 * unestimated < issues else "issues"


def _asset(name: str) -> str:
    return files("gadak.report").joinpath(name).read_text("utf-8")


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _moment(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}" + f", {at:%H:%M}".removesuffix(", 00:00")


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _counted(value: float, noun: str) -> str:
    number = _number(value)
    return f"{number} {noun}{'s' * (number != '1')}"

"""The HTML templates in `page/`, and the filters that they use."""

import base64
import hashlib
from datetime import date, datetime, time, timedelta, tzinfo
from importlib.resources import files

import jinja2

from gadak.base import times


def fill(template: str, **values: object) -> str:
    """Render a template. Every value is escaped, unless the template marks it as safe."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gadak.report", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        digest=_digest,
        day=_day,
        date=_date,
        moment=_moment,
        last_moment=_last_moment,
        number=_number,
        counted=_counted,
    )
    environment.tests.update(web_address=_is_web_address)
    return environment.get_template(template).render(asset=_asset, **values)


def _asset(name: str) -> str:
    return files("gadak.report").joinpath(name).read_text("utf-8")


def _is_web_address(url: str | None) -> bool:
    # A mirror may come from someone else, so a `javascript:` address must not become a link.
    return (url or "").lower().startswith(("https://", "http://"))


def _digest(text: str) -> str:
    """The hash by which the page's security policy allows one script or style sheet."""
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _day(stamp: str, zone: tzinfo) -> str:
    return _date(times.parse(stamp).astimezone(zone))


def _date(day: date) -> str:
    return f"{day.day} {day:%b %Y}"


def _moment(at: datetime) -> str:
    """A day, with the time unless that is midnight."""
    return _date(at) + f", {at:%H:%M}".removesuffix(", 00:00")


def _last_moment(end: datetime) -> str:
    """The end of a period. One that ends at midnight is named by the last day that it includes."""
    if end.time() == time.min:
        return _moment(end - timedelta(days=1))
    return _moment(end)


def _number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


def _counted(value: float, noun: str) -> str:
    number = _number(value)
    return f"1 {noun}" if number == "1" else f"{number} {noun}s"

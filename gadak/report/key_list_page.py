"""A listing as one HTML file that needs nothing else."""

import sqlite3
import tempfile
from importlib.resources import files
from pathlib import Path

import jinja2

from gadak.query.freshness import warning
from gadak.report.key_list import Listing

_STYLE = """
section { margin-top: 18px; overflow-x: auto; }
table { margin: 0; font-size: 14px; }
.new, .inprogress, .done, .unknown { font-size: 10px; vertical-align: 1px; }
.new { color: var(--new); } .inprogress { color: var(--inprogress); }
.done { color: var(--done); } .unknown { color: var(--unknown); }
"""


def render(db: sqlite3.Connection, listing: Listing) -> str:
    source = files("gadak.report").joinpath("page/key_list.html").read_text("utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    style = files("gadak.report").joinpath("page/report.css").read_text("utf-8") + _STYLE
    return template.render(listing=listing, warning=warning(db), style=style)


def save(page: str) -> Path:
    """A new file under a name that nobody can predict, which only its owner can read."""
    with tempfile.NamedTemporaryFile(prefix="gadak-view-", suffix=".html", delete=False) as file:
        file.write(page.encode())
    return Path(file.name)

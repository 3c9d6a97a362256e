"""A list of issues as one HTML file that needs nothing else."""

import tempfile
from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

from gadak.query.keys import ListedIssue
from gadak.report.document import fill


def render(issues: Sequence[ListedIssue], notices: Sequence[str], zone: tzinfo) -> str:
    return fill("key_list.html", issues=issues, notices=notices, zone=zone)


def save(page: str) -> Path:
    """Write the page to a temporary file that only its owner can read."""
    with tempfile.NamedTemporaryFile(prefix="gadak-view-", suffix=".html", delete=False) as file:
        file.write(page.encode())
    return Path(file.name)

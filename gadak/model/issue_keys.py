"""What an issue key looks like. Every reader of keys builds on this one pattern."""

import re

PROJECT_KEY = "[A-Z][A-Z0-9_]*"
ISSUE_KEY = f"{PROJECT_KEY}-[0-9]+"


def is_issue_key(text: str) -> bool:
    """Whether the whole text is a key, such as `NMB-12`. Put typed text in capitals first."""
    return re.fullmatch(ISSUE_KEY, text) is not None


def split_issue_key(key: str) -> tuple[str, str]:
    """Split a key into its project's key and its number: `NMB-12` gives `NMB` and `12`."""
    project, _, number = key.rpartition("-")
    return project, number


def project_of(key: str) -> str:
    """Return the key of an issue's project: `NMB-12` gives `NMB`."""
    return key.rpartition("-")[0]


def is_likely_issue_key(key: str) -> bool:
    """Whether a key that turns up in prose is likely to mean an issue.

    `X-1` and `NMB-007` have the shape of a key. But Jira gives no issue a leading zero, and by
    default no project a key of one letter.
    """
    project, number = split_issue_key(key)
    return len(project) > 1 and not number.startswith("0")

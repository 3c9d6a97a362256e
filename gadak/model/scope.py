"""Words for what a mirror holds."""

import json

_LISTS = {
    "projects": "projects",
    "exclude_projects": "all but the projects",
    "spaces": "spaces",
    "exclude_spaces": "all but the spaces",
}


def describe_scope(scope: str | None) -> str:
    """Put the JSON of `sync_state.scope` into a phrase, such as `projects NMB, OPS`."""
    if scope is None:
        return "not known yet"
    stored = json.loads(scope)
    parts = [
        f"{words} {', '.join(stored[key])}" for key, words in _LISTS.items() if stored.get(key)
    ]
    parts += stored.get("saved", ())
    if stored.get("jql"):
        parts.append(f"jql {stored['jql']}")
    return "; ".join(parts) or "all that the account sees"

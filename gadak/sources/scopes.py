"""The scopes that a scoped Cloud token needs for each request."""

import re

# This needs `manage:jira-configuration`, with which a token could change the whole site.
_FOR_ADMINISTRATORS = r"^/rest/api/\d/priority/search"
# The first pattern that is found in a path decides.
_SCOPES = {
    r"^/rest/agile/.*/sprint": ("read:sprint:jira-software",),
    r"^/rest/agile/.*/configuration": ("read:board-scope.admin:jira-software", "read:project:jira"),
    r"^/rest/agile/.*/board/\d+$": ("read:board-scope:jira-software", "read:issue-details:jira"),
    r"^/rest/agile/": ("read:board-scope:jira-software", "read:project:jira"),
    r"^/rest/api/\d/(myself|user|configuration)": ("read:jira-user",),
    r"^/rest/api/\d/": ("read:jira-work",),
    r"^/api/v2/.*-comments": ("read:comment:confluence",),
    r"^/api/v2/.*pages": ("read:page:confluence",),
    r"^/api/v2/spaces": ("read:space:confluence",),
}


def scopes_for(path: str) -> tuple[str, ...]:
    """Return the scopes for a path of Jira or Confluence, or none if they are not known."""
    return next((scopes for pattern, scopes in _SCOPES.items() if re.search(pattern, path)), ())


def scope_advice(path: str) -> str:
    """Say what to do about a token that lacks the scope for a path."""
    if re.search(_FOR_ADMINISTRATORS, path):
        return "Only an administrator's scope covers this, so gadak does without it."
    scopes = scopes_for(path)
    if not scopes:
        return "Make a token that has the scope to read this."
    advice = f"Make a token that has {' and '.join(scopes)}."
    if scopes[0].endswith(":confluence"):
        advice += (
            " A personal scoped token is for Jira or for Confluence, so give the wiki its own"
            " in CONFLUENCE_USER and CONFLUENCE_API_TOKEN."
        )
    return advice

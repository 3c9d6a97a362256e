"""The scopes that a scoped Cloud token needs for each request."""

import re

# The first pattern that is found in a path decides.
_SCOPES = {
    r"^/rest/agile/.*/sprint": ("read:sprint:jira-software",),
    r"^/rest/agile/.*/configuration": ("read:board-scope.admin:jira-software", "read:project:jira"),
    r"^/rest/agile/": ("read:board-scope:jira-software", "read:project:jira"),
    r"^/rest/api/\d/(myself|user|configuration)": ("read:jira-user",),
    r"^/rest/api/\d/group": ("manage:jira-configuration",),
    r"^/rest/api/\d/": ("read:jira-work",),
    r"^/api/v2/.*-comments": ("read:comment:confluence",),
    r"^/api/v2/.*pages": ("read:page:confluence",),
    r"^/api/v2/spaces": ("read:space:confluence",),
}


def scopes_for(path: str) -> tuple[str, ...]:
    """Return the scopes for a path of Jira or Confluence, or none if they are not known."""
    return next((scopes for pattern, scopes in _SCOPES.items() if re.search(pattern, path)), ())

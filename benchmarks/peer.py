"""The `jira` package downloads issues, and keeps nothing: `python -m benchmarks.peer URL KEY…`.

This is its cheapest way: plain JSON, a page at a time, with changelogs as they come inline.
"""

import os
import sys
from collections.abc import Iterator
from typing import Any

from jira import JIRA, JIRAError

PAGE: dict[str, Any] = {"maxResults": 100, "expand": "changelog", "json_result": True}


def connect(url: str, version: str) -> Any:
    user, token = os.environ.get("JIRA_USER"), os.environ.get("JIRA_API_TOKEN")
    login: dict[str, Any] = {}
    if token:
        login = {"basic_auth": (user, token)} if user else {"token_auth": token}
    return JIRA(url, options={"rest_api_version": version}, max_retries=0, **login)


def cloud_pages(client: Any, jql: str) -> Iterator[int]:
    token = None
    while True:
        page = client.enhanced_search_issues(jql, nextPageToken=token, use_post=True, **PAGE)
        yield len(page["issues"])
        if not (token := page.get("nextPageToken")):
            return


def data_center_pages(client: Any, jql: str) -> Iterator[int]:
    start = 0
    while True:
        page = client.search_issues(jql, startAt=start, **PAGE)
        yield len(page["issues"])
        start += len(page["issues"])
        if not page["issues"] or start >= page["total"]:
            return


def main(url: str, projects: list[str]) -> None:
    keys = ", ".join(f'"{key}"' for key in projects)
    scope = f"project IN ({keys})" if keys else "project IS NOT EMPTY"
    jql = f"{scope} ORDER BY created ASC, key ASC"
    try:
        client = connect(url, "2")
        if client.deploymentType == "Cloud":
            print(sum(cloud_pages(connect(url, "3"), jql)))
        else:
            print(sum(data_center_pages(client, jql)))
    except JIRAError as error:
        sys.exit(
            f"it cannot download from this site: HTTP {error.status_code}, {error.text!r:.200}"
        )


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])

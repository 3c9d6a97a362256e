"""Making the fake site misbehave."""

import json
import re

import httpx


def downloaded(request):
    """The ids of the issues that a request asks for whole, in either dialect."""
    body = json.loads(request.content or "{}")
    if body.get("fields") != ["*all"]:
        return []
    return body.get("issueIdsOrKeys") or re.findall(r"\d+", body["jql"])


def answer(server, *faults, when=downloaded):
    """The next matching requests get these responses or exceptions, one each."""
    left = list(faults)

    def before(request):
        fault = left.pop(0) if left and when(request) else None
        if isinstance(fault, BaseException):
            raise fault
        return fault

    server.before = before


def break_issues(server, issues):
    ids = {issue.id for issue in issues}
    server.before = lambda request: ids.intersection(downloaded(request)) and httpx.Response(500)


def populate(site, count):
    return [site.create("NMB", f"Issue {number}") for number in range(count)]

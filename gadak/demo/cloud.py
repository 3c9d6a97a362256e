"""The site as Jira Cloud serves it: REST v3, ADF, and inline lists that are cut short."""

import orjson

from gadak.demo import adf, defaults
from gadak.demo.adf import Json, Text
from gadak.demo.boards import BoardRoutes
from gadak.demo.catalog import IssueType, Sprint, User
from gadak.demo.history import Change
from gadak.demo.issue import Comment, Issue
from gadak.demo.render import ZONE_NAME, Renderer, history_of, page
from gadak.demo.server import Call, Routes, Server
from gadak.demo.site import URL

_WITHOUT_FIELD_ID = ("issuelinks", "issuekey", "worklog", "epic-child")


class CloudRenderer(Renderer):
    def user_id(self, user: User) -> str:
        return user.id

    def identity(self, user: User) -> Json:
        return {"accountId": user.id, "accountType": "atlassian"}

    def text(self, text: Text | None) -> Json | None:
        return adf.document(text)

    def sprint_value(self, sprint: Sprint) -> Json:
        return self.sprint(sprint, "boardId")

    def issue_type(self, type: IssueType) -> Json:
        return {**super().issue_type(type), "hierarchyLevel": type.level}

    def comment(self, comment: Comment) -> Json:
        return {**super().comment(comment), "jsdPublic": not comment.internal}

    def change(self, change: Change) -> Json:
        item = super().change(change)
        if change.field_id in ("parent", defaults.EPIC_LINK) or change.field_name == "Parent Link":
            return {**item, "field": "IssueParentAssociation", "fieldtype": "jira"}
        if change.field_id in _WITHOUT_FIELD_ID:
            return item
        return {**item, "fieldId": change.field_id}


class CloudDemoServer(Server):
    """Answers what a first sync of the whole site asks. It reads no JQL and checks no login."""

    url = URL
    api = "/rest/api/3"
    renderer = CloudRenderer

    def routes(self) -> Routes:
        return {
            **super().routes(),
            **BoardRoutes(self).routes(filter_search=True),
            f"POST {self.api}/search/jql": self._search_page,
            f"POST {self.api}/issue/bulkfetch": self._bulk_issues,
            f"GET {self.api}/project/search": self._projects,
        }

    def deployment(self) -> Json:
        version = {"version": "1001.0.0-SNAPSHOT", "versionNumbers": [1001, 0, 0]}
        return {"deploymentType": "Cloud", "serverTimeZone": ZONE_NAME, **version}

    def _search_page(self, call: Call) -> Json:
        issues = self._issues(list(self.site.issues.values()), ["key"], expand=[])
        return {"issues": issues, "isLast": True}

    def _bulk_issues(self, call: Call) -> Json:
        body = orjson.loads(call.request.read())
        issues = [self.site.issue(id) for id in body["issueIdsOrKeys"]]
        return {"issues": self._issues(issues, body["fields"], body.get("expand", []))}

    def _issues(
        self,
        issues: list[Issue],
        fields: list[str],
        expand: list[str],
        comments: int = 20,
        entries: int = 40,
    ) -> list[Json]:
        rendered = self.render.issues(issues, fields, comments)
        if "changelog" in expand:
            for issue, payload in zip(issues, rendered, strict=True):
                newest = [self.render.entry(entry) for entry in history_of(issue)[::-1][:entries]]
                payload["changelog"] = page("histories", newest, len(issue.history))
        return rendered

    def _projects(self, call: Call) -> Json:
        projects = sorted(call.sees(self.site.projects.listed()), key=lambda project: project.key)
        if keys := call.params.get_list("keys"):
            projects = [project for project in projects if project.key in keys]
        return self.paged(call, projects, self.render.project, most=100)

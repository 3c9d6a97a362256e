"""The fake site as Jira Data Center serves it: REST v2 under a context path, and offset paging."""

from gadak.demo import catalog
from gadak.demo.adf import plain_text
from gadak.demo.render import Renderer, history_of, page, timestamp
from gadak.demo.server import BoardRoutes, Refusal
from gadak.demo.site import URL
from tests.support import jql
from tests.support.server import FakeJira


class DataCenterRenderer(Renderer):
    def __init__(self, site, api):
        super().__init__(site, api)
        self.activated = {}  # the real start, by sprint, of those that did not start as planned

    def sprint(self, sprint, board_key):
        real_start = {"activatedDate": self.activated[sprint]} if sprint in self.activated else {}
        return super().sprint(sprint, board_key) | real_start

    def user_id(self, user):
        return user.key

    def identity(self, user):
        return {"name": user.login, "key": user.key}

    def text(self, text):
        """Plain text is wiki markup already, so a test may write markup as it is."""
        return text and plain_text(text)

    def sprint_value(self, sprint):
        known = self.sprint(sprint, "rapidViewId")
        known |= {"state": sprint.state.upper(), "sequence": sprint.id}
        order = (
            "id rapidViewId state name startDate endDate completeDate activatedDate sequence goal"
        )
        pairs = ",".join(f"{key}={known.get(key) or '<null>'}" for key in order.split())
        return f"com.atlassian.greenhopper.service.sprint.Sprint@{int(sprint.id):x}[{pairs}]"

    def parent(self, issue):
        return super().parent(issue) if issue.type.level < 0 else None

    def getters(self):
        parent_links = {
            field.id: lambda i: i.parent.key if i.parent and i.type.level > 0 else None
            for field in self.site.fields
            if field.kind == "parent-link"
        }
        return {
            **super().getters(),
            **parent_links,
            catalog.EPIC_LINK: lambda i: i.parent.key if i.parent and i.type.level == 0 else None,
            "archiveddate": lambda i: timestamp(i.archived),
            catalog.EPIC_NAME: lambda i: i.summary if i.type.level == 1 else None,
        }


class DataCenterServer(FakeJira):
    url = f"{URL}/jira"
    api = "/rest/api/2"
    renderer = DataCenterRenderer
    comment_page = None
    worklog_page = 20

    def __init__(self, site, token=None):
        super().__init__(site, token)
        self.result_window = 10_000  # a search that reaches past it fails

    def routes(self):
        return {
            **super().routes(),
            **BoardRoutes(self).routes(),
            f"POST {self.api}/search": self._search_page,
            f"GET {self.api}/project": self._projects,
            f"GET {self.api}/user": self._user,
        }

    def login_headers(self, login):
        return {"X-AUSERNAME": self.site.me.login if login == "good" else "anonymous"}

    def deployment(self):
        return {"deploymentType": "Server", "version": "10.3.2", "versionNumbers": [10, 3, 2]}

    def issue(self, call, id):
        issues = [self.require(call, id)]
        return self._issues(issues, call.words("fields", "*all"), call.words("expand"))[0]

    def _issues(self, issues, fields, expand):
        rendered = self.render.issues(issues, fields)
        if "changelog" in expand:
            for issue, payload in zip(issues, rendered, strict=True):
                entries = [self.render.entry(entry) for entry in history_of(issue)]
                payload["changelog"] = page("histories", entries, len(entries))
        return rendered

    def _search_page(self, call):
        body = call.body(
            jql=str, startAt=int, maxResults=int, fields=list, expand=list, validateQuery=bool
        )
        validate = {"project", "status", "id", "key"} if body.get("validateQuery", True) else set()
        found = self.search(call, jql.parse(body.get("jql", "")), validate)
        start, size = body.get("startAt", 0), self.page_size(body.get("maxResults", 50), 1000)
        if start + size > self.result_window:
            raise Refusal(500, f"Result window is too large: the limit is {self.result_window}.")
        fields = body.get("fields") or ["*navigable"]
        issues = self._issues(found[start : start + size], fields, body.get("expand", []))
        return {**page("issues", issues, len(found), start), "maxResults": size}

    def _projects(self, call):
        return [self.render.project(project) for project in call.sees(self.site.projects.listed())]

    def _user(self, call):
        if call.login != "good":
            raise Refusal(401, "You are not authenticated.")
        for user in self.site.users:
            if user.key == call.params.get("key") or user.login == call.params.get("username"):
                shown = user.groups if "groups" in call.words("expand") else []
                groups = {"size": len(user.groups), "items": [{"name": name} for name in shown]}
                return {**self.render.user(user), "groups": groups}
        raise Refusal(404, "The user does not exist.")

"""Trying, for `gadak init`, all that a sync will need."""

from collections.abc import Callable, Sequence
from contextlib import closing

from gadak.base.errors import GadakError
from gadak.config.credentials import Login
from gadak.config.file import Config
from gadak.sources.http.errors import LoginError, MissingScopeError, RefusedError, unless_refused
from gadak.sources.http.refusals import scopes_for
from gadak.sources.jira.payloads import OBJECT, PAGE
from gadak.sources.jira.scope import Scope
from gadak.sources.jira.source import JiraSource, check_keys
from gadak.sync.confluence import confluence_source

_BOARDS = "/rest/agile/1.0/board"


class Trial:
    """Tries one thing after another, and reports each in a line.

    Only what no sync can do without raises an error. Anything else that fails is a warning.
    """

    def __init__(
        self, config: Config, site: str, login: Login, report: Callable[[str], None]
    ) -> None:
        self._config, self._site, self._login, self._report = config, site, login, report
        self._source = JiraSource(site, login, Scope(), timeout=config.jira.timeout)
        self._visible: list[str] = []

    def close(self) -> None:
        self._source.close()

    def log_in(self) -> list[str]:
        """Return the keys of the projects that the account sees."""
        source = self._source
        source.connect(self._report)
        name = source.account.name or self._login.user or "the token's account"
        who = f"as {name}" if self._login.token else "without a login"
        self._report(f"Reached {self._site} ({source.dialect.name}) {who}.")
        try:
            projects = source.dialect.projects()
        except (LoginError, RefusedError) as error:
            cause = self._explain(error, f"{source.dialect.api}/project")
            raise GadakError(f"The projects cannot be listed: {cause}") from error
        self._visible = sorted(key for project in projects if (key := project.get("key")))
        return self._visible

    def try_the_rest(self, project_keys: Sequence[str]) -> None:
        check_keys(self._site, self._login, project_keys, self._visible)
        if issue_id := self._search(project_keys):
            dialect = self._source.dialect
            effect = "Issues with a long history will not be mirrored."
            path = f"{dialect.api}/issue"
            self._try("Changelog", path, effect, lambda: dialect.histories([issue_id]))
        else:
            self._report("Changelog: not tried, since the search found no issue.")
        self._boards()
        self._confluence()

    def _search(self, project_keys: Sequence[str]) -> str | None:
        """Return the id of an issue in the scope, if there is one."""
        dialect = self._source.dialect
        query = Scope(projects=tuple(project_keys)).query()
        try:
            issues = next(dialect.listing(query))
        except (LoginError, RefusedError) as error:
            cause = self._explain(error, f"{dialect.api}/search")
            raise GadakError(f"Search failed, so no sync can work: {cause}") from error
        self._report("Search: works.")
        return issues[0]["id"] if issues else None

    def _boards(self) -> None:
        client = self._source.dialect.client
        boards: list[str] = []

        def list_boards() -> None:
            page = client.get(_BOARDS, PAGE, maxResults=1, type="scrum")
            boards.extend(board["id"] for board in page["values"])

        def ask_for(path: str) -> Callable[[], object]:
            # A private or broken board says nothing about the others.
            return lambda: unless_refused(lambda: client.get(path, OBJECT), 400, 404, 422)

        stale_sprints = "Sprints will be only as the issues name them."
        self._try("Boards", _BOARDS, f"{stale_sprints} --board will not work.", list_boards)
        for board_id in boards[:1]:
            board = f"{_BOARDS}/{board_id}"
            sprints, columns = f"{board}/sprint", f"{board}/configuration"
            self._try("Board by id", board, "--board will not take an id or link.", ask_for(board))
            self._try("Sprints", sprints, stale_sprints, ask_for(sprints))
            self._try("Board columns", columns, "--board will not work.", ask_for(columns))

    def _confluence(self) -> None:
        if not (spaces := self._config.confluence.spaces):
            self._report("Confluence: not tried, since the config has no [confluence] spaces.")
            return
        try:
            source = confluence_source(
                self._config, spaces, jira_url=self._site, jira_login=self._login
            )
            with closing(source):
                source.connect(self._report)
                source.dialect.try_reading(source.spaces[0])
        except GadakError as error:
            self._report(f"warning: Confluence: {error}")
            return
        if source.unread_spaces:
            self._report(f"warning: Confluence: {' '.join(source.unread_spaces.values())}")
        else:
            self._report("Confluence: works.")

    def _try(self, name: str, path: str, effect: str, ask: Callable[[], object]) -> None:
        try:
            ask()
        except GadakError as error:
            self._report(f"warning: {name}: {self._explain(error, path)} {effect}")
        else:
            self._report(f"{name}: works.")

    def _explain(self, error: GadakError, path: str) -> str:
        """The login itself has been accepted, so a refusal means a missing scope or permission."""
        if isinstance(error, MissingScopeError) or not self._login.token:
            return str(error)
        if isinstance(error, LoginError) and error.status == 401:
            scopes = " and ".join(scopes_for(path))
            return (
                f"The login is good, but not for this ({error.evidence})."
                f" A scoped token needs {scopes}."
            )
        if isinstance(error, RefusedError) and error.status == 403:
            needs = "access to Jira Software" if path.startswith(_BOARDS) else "Browse Projects"
            return f"{error} The account needs the permission: {needs}."
        return str(error)

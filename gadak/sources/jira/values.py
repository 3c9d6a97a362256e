"""Reading the present value of a field from Jira's JSON, by the kind that the registry gives it."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from pydantic import TypeAdapter

from gadak.model.catalog import Catalog, Component
from gadak.model.changes import FLAGGED, NOT_FLAGGED
from gadak.model.fields import BY_JIRA_ID, FieldSpec, Kind
from gadak.model.records import UNSET, Members, Value, number_text
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.plain import plain
from gadak.sources.jira.stamps import utc
from gadak.text.markup import flatten

T = TypeVar("T")

# Rich text and custom fields are free-form, so a value of the wrong shape can raise any of these.
BAD_SHAPE = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)

CREATOR = BY_JIRA_ID["reporter"]._replace(jira_id="creator")

_ROW_MAKERS: dict[str, Callable[[payloads.Named], Any]] = {
    "statuses": entries.status,
    "priorities": entries.choice,
    "resolutions": entries.choice,
    "issue_types": entries.issue_type,
    "projects": entries.project,
    "components": lambda entry: Component(entry["id"], entry.get("name")),
}


class ValueReader:
    """Reads the values of one issue, and adds the catalog entries in them to `seen`."""

    def __init__(
        self, seen: Catalog, project_key: str | None, report: Callable[[str], None]
    ) -> None:
        """`report` is given the id of each field in which something could not be read."""
        self._seen, self._project_key, self.report = seen, project_key, report

    def value(self, spec: FieldSpec, given: Any) -> Value:
        """Read a field that holds one value. One that cannot be read is reported, and unset."""
        try:
            return self._read(spec, given)
        except BAD_SHAPE:
            self.report(spec.jira_id)
            return UNSET

    def members(self, spec: FieldSpec, given: Any) -> Members:
        """Read a field that holds a list, less the members that cannot be read."""
        members = [self.value(spec, each) for each in (given if type(given) is list else [given])]
        return tuple([member for member in members if member != UNSET])

    def read_fields(
        self, specs: Iterable[FieldSpec], fields: Mapping[str, Any]
    ) -> tuple[dict[str, Value], dict[str, Members]]:
        """Read some of an issue's fields. Return the single values and the lists, by field."""
        values, members = {}, {}
        for spec in specs:
            given = fields.get(spec.jira_id)
            if spec.many:
                members[spec.jira_id] = self.members(spec, given) if given else ()
            else:
                values[spec.jira_id] = self.value(spec, given) if given or given == 0 else UNSET
        return values, members

    def _read(self, spec: FieldSpec, given: Any) -> Value:
        match spec.kind:
            case Kind.OPTION | Kind.PROJECT if spec.catalog:
                return self._catalog_entry(spec, spec.catalog, given)
            case Kind.USER:
                return self._person(spec, given)
            case Kind.DATETIME:
                return Value(None, utc(given))
            case Kind.COUNT | Kind.SECONDS:
                if type(given) is dict:
                    given = given.get("votes", given.get("watchCount"))
                return Value(None, str(payloads.WHOLE_NUMBER.validate_python(given)))
            case Kind.OPTION | Kind.CASCADE:
                return _option(given)
            case Kind.SPRINT:
                sprint = entries.sprint_in_field(given, lambda _: self.report(spec.jira_id))
                self._seen.sprints[sprint.id] = sprint
                return Value(sprint.id, sprint.name)
            case Kind.ISSUE if type(given) is dict:
                return _issue(given)
            case Kind.RICH_TEXT:
                return Value(None, flatten(given).plain or None)
            case Kind.FLAG:
                return FLAGGED if given else NOT_FLAGGED
            case Kind.NUMBER:
                return _number(given)
            case Kind.DATE:
                return Value(None, date.fromisoformat(given[:10]).isoformat())
        return Value(None, _text(given))

    def _person(self, spec: FieldSpec, given: Any) -> Value:
        known = self._seen.users.get(given.get("accountId") or given.get("key"))
        if (
            known
            and known.name
            and (known.name, known.login) == (given.get("displayName"), given.get("name"))
        ):
            return Value(known.id, known.name)  # most people come again and again
        return entries.person(self._seen, self._checked(spec, payloads.PERSON, given))

    def _catalog_entry(self, spec: FieldSpec, table: str, given: Any) -> Value:
        known = self._seen.table(table)
        row = known.get(given["id"])
        if row and row.name == given.get("name"):
            return Value(row.id, row.name)  # most entries come again and again
        entry = self._checked(spec, payloads.NAMED, given)
        if table == "versions":
            return entries.note(known, entry, lambda e: entries.version(e, self._project_key))
        return entries.note(known, entry, _ROW_MAKERS[table])

    def _checked(self, spec: FieldSpec, shape: TypeAdapter[T], given: Any) -> T:
        return payloads.salvage(shape, given, lambda _: self.report(spec.jira_id))


def _text(given: Any) -> str:
    text = given if type(given) is str else plain(given)
    if isinstance(text, dict | list) or text is None:
        raise ValueError("not text")
    return str(text)


def _number(given: Any) -> Value:
    if (number := number_text(plain(given))) is None:
        raise ValueError("not a number")
    return Value(None, number)


def _option(given: Any) -> Value:
    if type(given) is not dict:
        return Value(_text(given), _text(given))  # Data Center may give a team as its id alone
    option_id = given.get("child", given).get("id")
    has_name = any(key in given for key in ("value", "name", "title", "displayName"))
    return Value(
        None if option_id is None else _text(option_id), _text(given if has_name else option_id)
    )


def _issue(given: dict[str, Any]) -> Value:
    if "hasEpicLinkFieldDependency" in given:
        return Value(None, _text(given)) if "data" in given else UNSET
    return Value(_text(given["id"]) if "id" in given else None, _text(given["key"]))

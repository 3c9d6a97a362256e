"""Reading the present value of a field from Jira's JSON, by the kind that the registry gives it."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Any, TypeVar

from pydantic import TypeAdapter

from gadak.model.catalog import Catalog
from gadak.model.changes import read_flag
from gadak.model.fields import BY_JIRA_ID, FieldSpec, Kind
from gadak.model.records import UNSET, Members, Value, number_text
from gadak.sources.jira import entries, payloads
from gadak.sources.jira.payloads import utc
from gadak.sources.lenient import read_leniently
from gadak.text.markup import MAX_ADF_DEPTH, TOO_DEEP, flatten

_NOISE = frozenset({"self", "iconUrl", "avatarUrls"})
NAME_KEYS = ("value", "displayName", "name", "title")
# These parts only describe the thing that an object names.
_DESCRIPTIVE = _NOISE | {"_links", "projectCategory", "statusCategory", "created", "value"}
_CONTAINERS = frozenset({dict, list})
_MAX_JSON_DEPTH = 2 * MAX_ADF_DEPTH + 10  # a node and its list of children are two levels

T = TypeVar("T")

# Rich text and custom fields are free-form, so a value of the wrong shape can raise any of these.
BAD_SHAPE = (ValueError, TypeError, AttributeError, LookupError, OverflowError, RecursionError)

CREATOR = BY_JIRA_ID["reporter"]._replace(jira_id="creator")


def plain(value: Any) -> Any:
    """Take Jira's wrapping off a value, which leaves text, a number, or a list of those.

    An object that is more than a name with an id, such as an SLA, is left whole.
    """
    if isinstance(value, list):
        return [plain(member) for member in value]
    if not isinstance(value, dict):
        return value
    if is_adf(value):
        return flatten(value).plain
    if "hasEpicLinkFieldDependency" in value:
        # Cloud's Parent Link wraps the parent in flags for Jira's own screens, and has these even
        # when there is no parent.
        return value.get("data", {}).get("key")
    if "value" in value and "child" in value:
        return f"{value['value']} - {plain(value['child'])}"
    if any(type(part) in _CONTAINERS and key not in _DESCRIPTIVE for key, part in value.items()):
        return value
    return next((value[key] for key in NAME_KEYS if key in value), value)


def is_adf(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "doc"


def prune(value: Any, depth: int = 0) -> Any:
    """Return a copy without nulls and without links to the API, icons and avatars."""
    if depth > _MAX_JSON_DEPTH:
        raise ValueError(TOO_DEEP)
    depth += 1
    if type(value) is list:
        return value and [prune(v, depth) if type(v) in _CONTAINERS else v for v in value]
    kept = {}
    for key, v in value.items():  # a loop, as a comprehension is a second call for each object
        if v is not None and key not in _NOISE:
            kept[key] = prune(v, depth) if type(v) in _CONTAINERS else v
    return kept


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
            if spec.catalog:
                return self._listed(spec, spec.catalog, given)
            return _READERS.get(spec.kind, _line)(given)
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

    def _listed(self, spec: FieldSpec, table: str, given: Any) -> Value:
        """Read a value that is an entry of the catalog `table`."""
        if table == "users":
            return self._person(spec, given)
        if table == "sprints":
            sprint = entries.sprint_in_field(given, lambda _: self.report(spec.jira_id))
            self._seen.sprints[sprint.id] = sprint
            return Value(sprint.id, sprint.name)
        known = self._seen.table(table)
        row = known.get(given["id"])
        if row and row.name == given.get("name"):
            return Value(row.id, row.name)  # most entries come again and again
        entry = self._checked(spec, payloads.NAMED, given)
        if table == "versions":
            return entries.note(known, entry, lambda e: entries.version(e, self._project_key))
        return entries.note(known, entry, entries.ROW_MAKERS[table])

    def _person(self, spec: FieldSpec, given: Any) -> Value:
        known = self._seen.users.get(given.get("accountId") or given.get("key"))
        if (
            known
            and known.name
            and (known.name, known.login) == (given.get("displayName"), given.get("name"))
        ):
            return Value(known.id, known.name)  # most people come again and again
        return entries.person(self._seen, self._checked(spec, payloads.PERSON, given))

    def _checked(self, spec: FieldSpec, shape: TypeAdapter[T], given: Any) -> T:
        return read_leniently(shape, given, lambda _: self.report(spec.jira_id))


def _text(given: Any) -> str:
    text = given if type(given) is str else plain(given)
    if isinstance(text, dict | list) or text is None:
        raise ValueError("not text")
    return str(text)


def _line(given: Any) -> Value:
    return Value(None, _text(given))


def _whole_number(given: Any) -> Value:
    if type(given) is dict:
        given = given.get("votes", given.get("watchCount"))
    return Value(None, str(payloads.WHOLE_NUMBER.validate_python(given)))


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


def _issue(given: Any) -> Value:
    if type(given) is not dict:
        return _line(given)
    if "hasEpicLinkFieldDependency" in given:
        return Value(None, _text(given)) if "data" in given else UNSET
    return Value(_text(given["id"]) if "id" in given else None, _text(given["key"]))


_READERS: dict[Kind, Callable[[Any], Value]] = {
    Kind.OPTION: _option,
    Kind.CASCADE: _option,
    Kind.ISSUE: _issue,
    Kind.NUMBER: _number,
    Kind.COUNT: _whole_number,
    Kind.SECONDS: _whole_number,
    Kind.FLAG: lambda given: read_flag(plain(given)),
    Kind.RICH_TEXT: lambda given: Value(None, flatten(given).plain or None),
    Kind.DATE: lambda given: Value(None, date.fromisoformat(given[:10]).isoformat()),
    Kind.DATETIME: lambda given: Value(None, utc(given)),
}

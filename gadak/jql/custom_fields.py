"""Finding a site's own fields: by name, as `cf[id]`, as `"Name[Type]"` or by gadak's alias."""

from typing import NamedTuple

from gadak.jql.context import Context
from gadak.jql.errors import UnsupportedError
from gadak.jql.fields import (
    EMPTINESS,
    EQUALITY,
    HISTORY,
    ORDER,
    SEARCH,
    Field,
    in_utc,
    members,
    registered,
)
from gadak.jql.tree import FieldName
from gadak.model.fields import FieldSpec, Kind, Log, custom_field

# What Cloud writes between the brackets of `"Name[Type]"`, by the last part of the field's type.
_TYPE_LABELS = {
    "select": "dropdown",
    "multiselect": "select list (multiple choices)",
    "cascadingselect": "select list (cascading)",
    "multicheckboxes": "checkboxes",
    "radiobuttons": "radio buttons",
    "float": "number",
    "jsw-story-points": "number",
    "textfield": "short text",
    "textarea": "paragraph",
    "datepicker": "date",
    "datetime": "time stamp",
    "labels": "labels",
    "people": "people",
    "userpicker": "user picker (single user)",
    "multiuserpicker": "user picker (multiple users)",
    "atlassian-team": "team",
    "url": "url field",
}
_SITE_FIELDS = """
    SELECT f.id, f.name, f.type, f.alias, h.logged,
        (SELECT group_concat(value, char(10)) FROM json_each(f.jql_names))
    FROM main.fields f LEFT JOIN main.history_fields h ON h.alias = f.alias
    WHERE f.id GLOB 'customfield_*' OR f.custom ORDER BY length(f.id), f.id
"""


class _SiteField(NamedTuple):
    id: str
    name: str | None
    type: str | None
    alias: str | None
    is_logged: bool | None  # None if no issue has used the field
    jql_names: str | None  # one a line

    def spec(self) -> FieldSpec:
        spec = custom_field(self.id, self.type, self.alias)
        return spec._replace(log=Log.WHOLE) if spec.log is Log.UNSURE and self.is_logged else spec

    def names(self) -> list[str]:
        label = _TYPE_LABELS.get((self.type or "").rpartition(":")[2])
        names = [self.name, f"cf[{self.id.removeprefix('customfield_')}]"]
        names += [label and f"{self.name}[{label}]", *(self.jql_names or "").splitlines()]
        return [name.strip().casefold() for name in names if name]


def find(context: Context, field: FieldName) -> list[Field]:
    """Return the custom fields of this name, the oldest first."""
    name, site_fields = field.name.casefold(), _site_fields(context)
    found = [each for each in site_fields if name in each.names()]
    found = found or [each for each in site_fields if name in (each.alias, each.id)]
    return [_describe(context, each.spec(), field) for each in found]


def names(context: Context) -> list[str | None]:
    return [each.name for each in _site_fields(context)]


def specs_of_kind(context: Context, *kinds: Kind) -> list[FieldSpec]:
    """Return the custom fields of these kinds that some issue has used."""
    used = (each.spec() for each in _site_fields(context) if each.is_logged is not None)
    return [spec for spec in used if spec.kind in kinds]


def _site_fields(context: Context) -> list[_SiteField]:
    return [_SiteField(*row) for row in context.rows(_SITE_FIELDS)]


def _describe(context: Context, spec: FieldSpec, name: FieldName) -> Field:
    if spec.kind is Kind.SLA:
        raise UnsupportedError(
            f"{name.name} is an SLA, which gadak's JQL cannot test. `gadak sql` has the view slas.",
            name.position,
        )
    field = registered(context, spec, name.name)
    if spec.kind is Kind.RANK:
        return field._replace(operators=EMPTINESS)
    return _describe_app_field(context, spec, field, name) if spec.kind is Kind.OTHER else field


def _describe_app_field(context: Context, spec: FieldSpec, field: Field, name: FieldName) -> Field:
    """Tell from one of its values what an app's field holds, since its type does not say."""
    path = f'$."{spec.alias}"'
    query = """SELECT json_type(custom, ?1), member.type, member.value
        FROM main.issues, json_each(custom, ?1) member LIMIT 1"""
    [(shape, member_shape, value)] = context.rows(query, path) or [(None, None, None)]
    if "object" in (shape, member_shape) or str(value).startswith("{"):
        raise UnsupportedError(
            f"{name.name} holds an app's own data, which only that app can search."
            f" In `gadak sql` it is custom ->> '{spec.alias}'.",
            name.position,
        )
    operators = EQUALITY | EMPTINESS | (field.operators & HISTORY)
    values = members(f"i.custom, {context.bind(path)}")
    field = field._replace(
        values=values, history=field.history and spec._replace(many=shape == "array")
    )
    digits_masked = "".join("0" if character.isdigit() else character for character in str(value))
    if member_shape in ("integer", "real"):
        return field._replace(kind=Kind.NUMBER, operators=operators | ORDER)
    if shape == "text" and _is_always_a_number(context, path):
        values = values._replace(value=f"CAST({values.value} AS REAL)")
        return field._replace(kind=Kind.NUMBER, operators=operators | ORDER, values=values)
    if digits_masked == "0000-00-00":
        return field._replace(kind=Kind.DATE, operators=operators | ORDER)
    if digits_masked.startswith("0000-00-00T00:00:00.000"):
        values = values._replace(value=in_utc(values.value))
        return field._replace(kind=Kind.DATETIME, operators=operators | ORDER, values=values)
    return field._replace(operators=operators | SEARCH | (ORDER if shape is None else frozenset()))


def _is_always_a_number(context: Context, path: str) -> bool:
    """Some apps send their numbers as text."""
    query = """SELECT 1 FROM (SELECT custom ->> ? AS value FROM main.issues)
        WHERE ltrim(value, '-') GLOB '*[^0-9.]*' OR value GLOB '*.*.*' LIMIT 1"""
    return not context.rows(query, path)

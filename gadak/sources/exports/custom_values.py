"""Giving a custom field's values the shape that Jira's REST API has for its type."""

from collections.abc import Sequence
from typing import Any

from gadak.model.fields import FieldSpec, Kind
from gadak.model.records import Value, number_text
from gadak.sources.exports import invented
from gadak.sources.exports.records import Payload


def shape_custom_value(spec: FieldSpec, values: Sequence[Value], project_key: str) -> Any:
    """Shape the values that an export lists for one field. Dates must be in ISO 8601 by now."""
    shaped = [_shape(spec, value, project_key) for value in values]
    if not shaped:
        return None
    if spec.kind is Kind.CASCADE and len(shaped) > 1:
        return {**shaped[0], "child": shaped[1]}
    if spec.many or (spec.kind is Kind.OTHER and len(shaped) > 1):
        return shaped
    return shaped[0]


def _shape(spec: FieldSpec, value: Value, project_key: str) -> Any:
    text = value.name or ""
    match spec.kind:
        case Kind.NUMBER:
            number = number_text(text)
            return text if number is None else float(number)
        case Kind.DATE:
            return text[:10]
        case Kind.USER:
            return _user(value)
        case Kind.SPRINT | Kind.OPTION if spec.catalog:
            if value.id:
                return {"id": value.id, "name": value.name}
            scope = project_key if spec.catalog == "versions" else None
            return invented.named(spec.catalog, text, scope)
        case Kind.OPTION | Kind.CASCADE:
            return {"id": value.id, "value": text} if value.id else {"value": text}
    return text


def _user(value: Value) -> Payload | None:
    if value.id:
        return {**(invented.user(value.id) or {}), "displayName": value.name}
    return invented.user(value.name)

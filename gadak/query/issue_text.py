"""A described item as text, for a terminal or a model."""

import json
from collections.abc import Iterator
from typing import Any

from gadak.query.formats import escape_controls
from gadak.query.issue import Build, Description, FieldChange, RelatedItem, TimelineEvent

# The dates that all seem to say when an issue ended, and what each does say.
_ENDINGS = {
    "finished_at": "became done",
    "resolved_at": "last move into a done status",
    "resolution_date": "Jira's Resolved field",
}
_LABELS = {"issue_type": "type", "status_category": "category", "sprint_name": "sprint"}
_OMITTED = {
    "comments": "earlier comments",
    "changes": "earlier changes",
    "bookkeeping": "ranks and other bookkeeping",
}


def as_text(described: Description) -> str:
    """Write an item out. Only headings start at the margin, so no mirrored text passes for one."""
    return escape_controls("\n".join(_lines(described)))


def _lines(found: Description) -> Iterator[str]:
    yield _one_line(f"{_name(found)}: {found['title']}")
    if found["moved_from"]:
        yield f"{found['moved_from']} is an old key of {found['key']}."
    if found["url"]:
        yield _one_line(found["url"])
    fields = [_field(name, value) for name, value in found["fields"].items()]
    if found["old_keys"]:
        fields.append(_field("old_keys", found["old_keys"]))
    yield " | ".join(fields)
    if found["custom"]:
        yield " | ".join(f"{name}: {_value(value)}" for name, value in found["custom"].items())
    sections = {
        "description": _indented(found["description"], found["urls"], "  "),
        "links": _related(found["links"]),
        "children": _related(found["children"]),
        "mentioned_by": _related(found["mentioned_by"]),
        "mentions": _related(found["mentions"]),
        "builds": [f"  {_build(each)}" for each in found["builds"]],
        "attachments": [f"  {_value(each['filename'])}" for each in found["attachments"]],
        "timeline (UTC)": [line for event in found["timeline"] for line in _event(event)],
    }
    for name, lines in sections.items():
        if lines:
            yield f"\n{name[0].upper()}{name[1:].replace('_', ' ')}"
            yield from lines
        if more := found["omitted"].get(name):
            yield f"  [{more:,} more: --full]"
    omitted = found["omitted"]
    if left := [f"{label} ({omitted[k]:,})" for k, label in _OMITTED.items() if k in omitted]:
        yield f"\nShown only by --full: {', '.join(left)}."


def _name(item: Description | RelatedItem) -> str:
    return item["key"] if item["kind"] == "issue" else f"{item['kind']} {item['key']}"


def _field(name: str, value: Any) -> str:
    label = _LABELS.get(name) or name.removesuffix("_at").replace("_", " ")
    if name in _ENDINGS:
        return f"{label}: {value[:10]} ({_ENDINGS[name]})"
    return f"{label}: {value[:10] if name.endswith('_at') else _value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return _one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _related(items: list[RelatedItem]) -> list[str]:
    return [f"  {_related_item(item)}" for item in items]


def _related_item(item: RelatedItem) -> str:
    status = f"[{item['status']}]" if item["status"] else ""
    title = "(not in the mirror)" if item["title"] is None else item["title"]
    return _one_line(f"{item.get('relation', '')} {_name(item)} {status} {title}")


def _build(build: Build) -> str:
    levels = ", ".join(f"{name} {value}" for name, value in build["confidence_levels"].items())
    name = build["identity"] or build["artifact_id"]
    partly = "(in part)" if build["claim"] == "partial" else ""
    return _one_line(f"{build['built_at'][:10]} {name} [{levels or 'no verdict'}] {partly}")


def _event(event: TimelineEvent) -> list[str]:
    head = "  " + _one_line(f"{event['at'][:16].replace('T', ' ')} {event['author'] or 'someone'}")
    if event["changes"]:
        return [f"{head}: {_one_line('; '.join(map(_change, event['changes'])))}"]
    mark = f" [restricted: {_one_line(event['restricted'])}]" if event["restricted"] else ""
    return [f"{head} commented{mark}:", *_indented(event["comment"] or "", event["urls"], "    ")]


def _change(change: FieldChange) -> str:
    old, new = change["from"], change["to"]
    if old and not new:
        return f"{change['field']} removed {old}"
    return f"{change['field']} {old or ''} → {new or 'none'}"


def _indented(text: str, urls: list[str], margin: str) -> list[str]:
    if urls:
        text += f"\n(links to {' '.join(urls)})"
    return [margin + line.rstrip() for line in text.splitlines() if line.strip()]


def _one_line(text: str) -> str:
    return " ".join(text.split())

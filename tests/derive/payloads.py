"""One issue's JSON, taken through conversion and derivation with no site and no database."""

from gadak.derive.issue import Deriver
from gadak.model.catalog import Catalog, Field, LinkType, Status
from gadak.sources.jira.convert import Converter
from gadak.sources.jira.fields import FieldMap

NEW, DOING, RESOLVED, CLOSED, UNKNOWN = "1", "3", "5", "6", "99"
CATEGORIES = {NEW: "new", DOING: "inprogress", RESOLVED: "done", CLOSED: "done"}
NAMES = {NEW: "Open", DOING: "In Progress", RESOLVED: "Resolved", CLOSED: "Closed"}
CREATED, UPDATED = 10, 50
CLONERS = LinkType("1", "Cloners", outward="clones", inward="is cloned by")


def at(minute):
    return f"2026-01-01T00:{minute:02}:00.000Z"


def change(minute, field, old, new, names=NAMES):
    """A side is an id, or an (id, text) pair."""
    old, new = (s if isinstance(s, tuple) else (s, names.get(s, s)) for s in (old, new))
    item = {"field": field, "fieldId": field, "fieldtype": "jira"}
    item |= {"from": old[0], "fromString": old[1], "to": new[0], "toString": new[1]}
    return {"created": at(minute), "items": [item]}


def link(type, direction, key):
    named = {"id": type.id, "name": type.name, "inward": type.inward, "outward": type.outward}
    return {
        "id": key.partition("-")[2],
        "type": named,
        f"{direction}Issue": {"id": "9", "key": key},
    }


def custom(number, name, type):
    """A row of the site's list of fields."""
    return Field(f"customfield_{number}", name, custom=True, type=f"plugin:{type}")


def custom_change(minute, field, old, new, *, cloud=True):
    """A side is None or an (id, text) pair. Data Center gives only the field's name."""
    entry = change(minute, field.name, old, new)
    entry["items"][0] |= {"fieldtype": "custom", "fieldId": field.id if cloud else None}
    return entry


def payload(now=NEW, changes=(), comments=(), *, names=NAMES, arrange=list, id=1, **fields):
    """`comments` are (minute, text). `arrange` gives the order in which Jira sends each list."""
    entries = [{"id": str(n), **entry} for n, entry in enumerate(changes, 8)]
    said = [
        {"id": str(n), "created": at(minute), "updated": at(minute), "body": text}
        for n, (minute, text) in enumerate(comments, 8)
    ]
    usual = {
        "summary": "Refund is sent twice",
        "project": {"id": "1", "key": "NMB"},
        "status": {"id": now, "name": names.get(now, now)},
        "created": at(CREATED),
        "updated": at(UPDATED),
        "comment": {"comments": arrange(said), "total": len(said)},
    }
    changelog = {"histories": arrange(entries), "total": len(entries)}
    return {"id": str(id), "key": f"NMB-{id}", "fields": usual | fields, "changelog": changelog}


def derive(*args, names=NAMES, link_types=(CLONERS,), clone_types=(), site_fields=(), **fields):
    """Takes the arguments of `payload`."""
    converter = Converter(FieldMap(site_fields), "")
    issue = converter.convert(payload(*args, names=names, **fields))
    catalog = Catalog(
        statuses={id: Status(id, names[id], category=kind) for id, kind in CATEGORIES.items()},
        link_types={type.id: type for type in link_types},
        users=converter.seen.users,
        sprints=converter.seen.sprints,
    )
    return Deriver(catalog, clone_types).derive(issue, {})


def spans(derivation, field):
    """(from, to, value, value_id) of one field of `field_history`."""
    rows = [row[1:5] for row in derivation.field_values if row[0] == field]
    if rows:
        return rows
    columns = derivation.columns
    return [(columns["created_at"], None, columns[field], columns.get(f"{field}_id"))]

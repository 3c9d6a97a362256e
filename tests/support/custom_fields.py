"""Custom fields of the types that the invented site lacks, as Jira sends and logs them."""

from gadak.demo import catalog
from gadak.demo.site import Side, change

_STANDARD = "com.atlassian.jira.plugin.system.customfieldtypes:"
_PLACES = [("Europe", 10, None, None), ("Europe", 10, "France", 11), ("Asia", 20, "Korea", 21)]


def _cascade(site, server, pick):
    parent, parent_id, child, child_id = _PLACES[pick % 3]
    value, text = {"id": str(parent_id), "value": parent}, f"Parent values: {parent}({parent_id})"
    if child:
        value["child"] = {"id": str(child_id), "value": child}
        text += f"Level 1 values: {child}({child_id})"
    return value, Side(None, text)


def _people(site, server, pick):
    people = [site.user(name) for name in ("Crumb, Ada", "Bo", "Cy")[: pick % 3 + 1]]
    ids = ", ".join(server.render.user_id(person) for person in people)
    names = ",".join(person.name for person in people)
    return [server.render.user(person) for person in people], Side(f"[{ids}]", names)


def _tags(site, server, pick):
    tags = ["x", "y", "z"][pick % 3 :]
    return tags, Side(None, " ".join(tags))


def _moment(site, server, pick):
    minute = f"2027-01-{pick:02}T14:26"
    return f"{minute}:00.000+0200", Side(f"{minute}+0200", f"{pick}/Jan/27 2:26 PM")


def _team(site, server, pick):
    team = {"id": f"team-{pick}", "name": f"Team {pick}", "title": f"Team {pick}"}
    return team, Side(team["id"], team["name"])


# For each kind: its schema, and a function that gives a value with its side of a changelog item.
KINDS = {
    "cascade": ({"type": "option-with-child", "custom": _STANDARD + "cascadingselect"}, _cascade),
    "people": (
        {"type": "array", "items": "user", "custom": _STANDARD + "multiuserpicker"},
        _people,
    ),
    "tags": ({"type": "array", "items": "string", "custom": _STANDARD + "labels"}, _tags),
    "moment": ({"type": "datetime", "custom": _STANDARD + "datetime"}, _moment),
    "team": ({"type": "team", "custom": "com.atlassian.teams:rm-teams-custom-field-team"}, _team),
}


def teach_the_site(monkeypatch):
    """Let `Site.add_field` take these kinds too."""
    for kind, (schema, _) in KINDS.items():
        monkeypatch.setitem(catalog.CUSTOM_KINDS, kind, schema)


def set_field(server, issue, kind, pick):
    """Give the field that is named after its kind one of its values, or none if `pick` is 0."""
    site = issue.site
    field = site.fields[f"My {kind}"]
    value, new = KINDS[kind][1](site, server, pick) if pick else (None, Side())
    logged = [
        each for entry in issue.history for each in entry.changes if each.field_id == field.id
    ]
    old = logged[-1].new if logged else Side()
    if new != old:
        issue.custom[field.id] = value
        issue._record(site.stamp(None), None, [change(field, old, new)])

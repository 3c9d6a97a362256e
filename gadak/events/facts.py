"""What an event means by the Eiffel protocol itself, whatever the aggregation rules are."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from gadak.base import times
from gadak.events.reading import Json
from gadak.model.issue_keys import is_issue_key
from gadak.store.events import Claim, Event, EventLink
from gadak.text.mentions import find_mentions

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CHANGE, _VERIFIED = "EiffelSourceChangeCreatedEvent", "EiffelIssueVerifiedEvent"
_LEVEL = "EiffelConfidenceLevelModifiedEvent"

# The links by which one event contains another, and how.
# An artifact's or a composition's PREVIOUS_VERSION is not here: the next may leave a part out.
_HOLDS = {
    ("EiffelArtifactCreatedEvent", "COMPOSITION"): "part",
    ("EiffelCompositionDefinedEvent", "ELEMENT"): "part",
    ("EiffelSourceChangeSubmittedEvent", "CHANGE"): "part",
    ("EiffelSourceChangeSubmittedEvent", "PREVIOUS_VERSION"): "ancestor",
    (_CHANGE, "PREVIOUS_VERSION"): "ancestor",
    (_CHANGE, "BASE"): "ancestor",
}
# What a transition in `data.issues` claims, and the link types that newer events use for the same.
_CLAIMS = {
    _CHANGE: {
        **dict.fromkeys(["RESOLVED", "RESOLVED_ISSUE", ""], "resolved"),
        **dict.fromkeys(["PARTIAL", "PARTIALLY_RESOLVED_ISSUE"], "partial"),
        **dict.fromkeys(["REMOVED", "DERESOLVED_ISSUE"], "removed"),
    },
    _VERIFIED: dict.fromkeys(["SUCCESS", "SUCCESSFUL_ISSUE"], "verified"),
}


def describe(event: Json, text: str) -> Event:
    """Turn an event into the record that the mirror stores."""
    meta, data = event["meta"], event.get("data") or {}
    pairs = dict.fromkeys((link["type"], link["target"]) for link in event.get("links") or [])
    links = [EventLink(kind, target, _HOLDS.get((meta["type"], kind))) for kind, target in pairs]
    name, value = _name_and_value(meta["type"], data)
    claims = list(_claims(meta, data, links))
    return Event(meta["id"], meta["type"], _stamp(meta["time"]), name, value, text, links, claims)


def left_out(event: Json) -> str | None:
    """Return a warning if the event says something of a build or an issue that cannot be used."""
    kind, data = event["meta"]["type"], event.get("data") or {}
    if kind == _LEVEL and not _text(data.get("name")):
        return "a confidence level does not count without `data.name`"
    if kind == "EiffelIssueDefinedEvent" and not _issue(data)[0]:
        return "an issue does not count without a Jira key in its `id` or `uri`"
    if kind == _CHANGE and not all(key and word in _CLAIMS[kind] for key, _, word in _listed(data)):
        return (
            "an entry of `data.issues` does not count without a Jira key in its `id` or `uri`,"
            " or with a `transition` other than RESOLVED, PARTIAL or REMOVED"
        )
    return None


def _stamp(time: float) -> str:
    # Some senders write seconds. As milliseconds, ten digits would be in the first months of 1970.
    milliseconds = time * 1000 if 1e9 <= time < 1e10 else time
    return times.stamp(_EPOCH + timedelta(milliseconds=milliseconds))


def _name_and_value(kind: str, data: Json) -> tuple[str | None, str | None]:
    if kind == "EiffelIssueDefinedEvent":
        return _issue(data)
    if kind == "EiffelArtifactCreatedEvent":
        identity = _text(data.get("identity"))
        if not identity and isinstance(gav := data.get("gav"), dict):  # before version 2
            identity = ":".join(_text(gav.get(k)) for k in ("groupId", "artifactId", "version"))
        return identity or None, None
    if kind == _LEVEL:
        return _text(data.get("name")) or None, _text(data.get("value")).upper() or None
    return None, None


def _claims(meta: Json, data: Json, links: list[EventLink]) -> Iterator[Claim]:
    if not (words := _CLAIMS.get(meta["type"])):
        return
    tested = [link.target for link in links if link.type == "IUT"]
    for subject in tested if meta["type"] == _VERIFIED else [meta["id"]]:
        for link in links:
            if link.type in words:
                yield Claim(subject, words[link.type], None, None, link.target)
        for key, url, word in _listed(data):
            if key and word in words:
                yield Claim(subject, words[word], key, url, None)


def _listed(data: Json) -> Iterator[tuple[str | None, str | None, str]]:
    """Yield the key, the link and the transition of each entry of `data.issues`."""
    issues = data.get("issues") or []
    for entry in issues if isinstance(issues, list) else [issues]:
        issue = entry if isinstance(entry, dict) else {}
        yield *_issue(issue), _text(issue.get("transition") or issue.get("value")).upper()


def _issue(named: Json) -> tuple[str | None, str | None]:
    """Return an issue's key and a link to it. One from a tracker without keys has neither."""
    key, uri = _text(named.get("id")).upper(), _text(named.get("uri"))
    mentions = find_mentions(uri).items()
    linked = [found for (kind, found), via in mentions if (kind, via) == ("issue", "url")]
    if is_issue_key(key):
        return key, uri if key in linked else f"/browse/{key}"
    return (linked[0], uri) if linked else (None, None)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""

"""Cutting an item's description down to what a screen or a model's context can take."""

from typing import Any

from gadak.query.issue.description import Description, TimelineEvent

MAX_DESCRIPTION_CHARACTERS = 4000
MAX_COMMENT_CHARACTERS = 1200
MAX_VALUE_CHARACTERS = 200
MAX_CHANGED_VALUE_CHARACTERS = 80
MAX_LIST_ENTRIES = 25
MAX_COMMENTS = 20
MAX_CHANGELOG_ENTRIES = 30


def shorten(found: Description) -> None:
    """Cut long texts, saying so in place, and long lists, counting the rest in `omitted`."""
    found["description"] = _cut_text(found["description"], MAX_DESCRIPTION_CHARACTERS)
    found["urls"] = _cut_value(found["urls"])
    found["fields"] = _cut_value(found["fields"])
    found["custom"] = _cut_value(found["custom"])
    for part in ("links", "children", "mentioned_by", "mentions", "builds", "attachments"):
        _count_omitted(found, part, len(found[part][MAX_LIST_ENTRIES:]))
        del found[part][MAX_LIST_ENTRIES:]
    found["timeline"] = _short_timeline(found)


def _short_timeline(found: Description) -> list[TimelineEvent]:
    # Each kind has its own limit, so that a run of edits does not push out the discussion.
    comments = [event for event in found["timeline"] if not event["changes"]]
    entries = [event for event in found["timeline"] if event["changes"]]
    _count_omitted(found, "comments", len(comments[:-MAX_COMMENTS]))
    earlier_entries = entries[:-MAX_CHANGELOG_ENTRIES]
    _count_omitted(found, "changes", sum(len(event["changes"]) for event in earlier_entries))
    kept = entries[-MAX_CHANGELOG_ENTRIES:] + comments[-MAX_COMMENTS:]
    for event in kept:
        event["comment"] = event["comment"] and _cut_text(event["comment"], MAX_COMMENT_CHARACTERS)
        event["urls"] = _cut_value(event["urls"])
        for change in event["changes"]:
            for side in ("from", "to"):
                if text := change[side]:
                    change[side] = _cut_text(text, MAX_CHANGED_VALUE_CHARACTERS)
    return sorted(kept, key=lambda event: event["at"])


def _count_omitted(found: Description, what: str, count: int) -> None:
    if count:
        found["omitted"][what] = count


def _cut_text(text: str, limit: int) -> str:
    short = f"{text[:limit]}… [{len(text) - limit:,} more characters: --full]"
    return short if len(short) < len(text) else text


def _cut_value(value: Any) -> Any:
    """Cut the texts and lists anywhere in a JSON value."""
    if isinstance(value, dict):
        return {name: _cut_value(each) for name, each in value.items()}
    if isinstance(value, list):
        kept = [_cut_value(each) for each in value[:MAX_LIST_ENTRIES]]
        if len(value) > len(kept):
            kept.append(f"[{len(value) - len(kept):,} more: --full]")
        return kept
    return _cut_text(value, MAX_VALUE_CHARACTERS) if isinstance(value, str) else value

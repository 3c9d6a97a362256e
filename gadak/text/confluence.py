"""Confluence's storage format, a fragment of XHTML with macros, as plain text."""

import html
import re
from html.parser import HTMLParser
from urllib.parse import quote_plus

from gadak.model.issue_keys import ISSUE_KEY
from gadak.text.markup import Text

# Any other tag is a block, so that one we have never met cannot glue two words together.
_INLINE = {
    *("a", "b", "big", "code", "del", "em", "font", "i", "ins", "s", "small", "span", "strong"),
    *("sub", "sup", "time", "u", "ac:emoticon", "ac:inline-comment-marker", "ac:link"),
    *("ac:link-body", "ac:plain-text-link-body"),
}
_SPACED = {"td", "th", "ac:parameter", "ac:structured-macro"}
_UNSEEN = {
    *("ac:parameter", "ac:task-id", "ac:task-uuid", "ac:task-status", "ac:placeholder"),
    *("ac:adf-attribute", "ac:adf-fallback", "script", "style"),
}


def flatten_storage(markup: str, space: str) -> Text:
    """`space` is where a link to a page leads if it names no other."""
    reader = _Reader(space)
    reader.feed(_escape_cdata(markup))
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.parts).splitlines())
    return Text("\n".join(filter(None, lines)).strip(), list(dict.fromkeys(reader.urls)))


def _escape_cdata(markup: str) -> str:
    """HTML has no CDATA, and Python's releases differ on where they take it to end."""
    parts = []
    while markup:
        before, _, rest = markup.partition("<![CDATA[")
        code, _, markup = rest.partition("]]>")
        parts += [before.replace("<![", "&lt;!["), html.escape(code)]
    return "".join(parts)


class _Reader(HTMLParser):
    def __init__(self, space: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.urls: list[str] = []
        self._space = space
        self._unseen: list[str] = []
        self._macros: list[str] = []
        self._is_issue_key = False
        self._verbatim = False
        self._link: tuple[int, str] | None = None  # where its text starts, and its target's name

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._separate(tag)
        self._note_target(tag, given)
        if tag in _UNSEEN:
            self._unseen.append(tag)
        if tag == "ac:structured-macro":
            self._macros.append(given.get("ac:name", ""))
        elif tag == "ac:parameter":
            self._is_issue_key = self._macros[-1:] == ["jira"] and given.get("ac:name") == "key"
        elif tag == "ac:link":
            self._link = len(self.parts), ""
        elif tag == "time":
            self.handle_data(given.get("datetime", ""))
        elif tag in ("pre", "ac:plain-text-body"):
            self._verbatim = True

    def handle_endtag(self, tag: str) -> None:
        if self._unseen[-1:] == [tag]:
            self._unseen.pop()
            self._is_issue_key = False
        elif tag == "ac:structured-macro":
            del self._macros[-1:]
        elif tag == "ac:link" and self._link:
            start, name = self._link
            self._link = None
            if not "".join(self.parts[start:]).strip():
                self.handle_data(name)
        elif tag in ("pre", "ac:plain-text-body"):
            self._verbatim = False
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._is_issue_key:
            for key in re.findall(ISSUE_KEY, data.upper()):
                self.parts += [key, " "]
                self.urls.append(f"/browse/{key}")
        elif not self._unseen:
            if not self._verbatim:
                data = re.sub(r"\s+", " ", data)
                data = data.lstrip() if self._after_space() else data
            if data:
                self.parts.append(data)

    def _note_target(self, tag: str, given: dict[str, str]) -> None:
        title = given.get("ri:content-title", "")
        if url := given.get("href") or given.get("ri:value"):
            self.urls.append(url)
        elif tag == "ri:page" and title:
            space = given.get("ri:space-key") or self._space
            self.urls.append(f"/display/{quote_plus(space)}/{quote_plus(title)}")
        elif page_id := given.get("ri:content-id"):
            self.urls.append(f"/pages/viewpage.action?pageId={page_id}")
        user = given.get("ri:username") or given.get("ri:account-id") or given.get("ri:userkey")
        name = title or given.get("ri:filename") or (user and f"@{user}")
        if self._link and name and not self._link[1]:
            self._link = self._link[0], name

    def _separate(self, tag: str) -> None:
        if tag in _INLINE or tag.startswith("ri:"):
            return
        if tag not in _SPACED:
            self.parts.append("\n")
        elif not self._after_space():
            self.parts.append(" ")

    def _after_space(self) -> bool:
        return not self.parts or self.parts[-1][-1].isspace()

"""Confluence's storage format, a fragment of XHTML with macros, as plain text."""

import html
import re
from html.parser import HTMLParser
from urllib.parse import quote_plus

from gadak.model.issue_keys import ISSUE_KEY
from gadak.text.markup import SHOWN_PARAMETERS, Text

# Any other tag is a block, so that an unknown one cannot glue two words together.
_INLINE = {
    *("a", "b", "big", "code", "del", "em", "font", "i", "ins", "s", "small", "span", "strong"),
    *("sub", "sup", "time", "u", "ac:emoticon", "ac:inline-comment-marker", "ac:link"),
    *("ac:link-body", "ac:plain-text-link-body"),
}
_SPACED = {"td", "th", "img", "ac:parameter", "ac:structured-macro", "ac:macro"}
_HIDDEN = {"ac:task-id", "ac:task-uuid", "ac:task-status", "ac:placeholder", "script", "style"}
_PARAMETERS = {"ac:parameter", "ac:adf-attribute", "ac:adf-parameter"}
_MACROS = {"ac:structured-macro", "ac:macro"}  # the second is from before Confluence 5
# These macros show the page, file or person that their parameter points to.
_MACROS_SHOWING_TARGET = {
    *("include", "excerpt-include", "profile", "multimedia"),
    *("view-file", "viewpdf", "viewdoc", "viewxls", "viewppt"),
}
# Tags that keep their text in an attribute. The first that is there counts.
_TEXT_ATTRIBUTES = {
    "time": ("datetime",),
    "img": ("alt", "title"),
    "ac:image": ("ac:alt", "ac:title"),
    "ac:emoticon": ("ac:emoji-shortname",),
}


def flatten_storage(markup: str, space: str) -> Text:
    """Return the text that a page shows. A link that names no space leads into `space`."""
    reader = _StorageReader(space)
    reader.feed(_escape_cdata(markup))
    reader.close()
    lines = (line.rstrip() for line in "".join(reader.parts).splitlines())
    return Text("\n".join(filter(None, lines)).strip(), list(dict.fromkeys(reader.urls)))


def _escape_cdata(markup: str) -> str:
    """Turn CDATA into escaped text, since Python's releases differ on where it ends in HTML."""
    parts = []
    while markup:
        before, _, rest = markup.partition("<![CDATA[")
        code, _, markup = rest.partition("]]>")
        parts += [before.replace("<![", "&lt;!["), html.escape(code)]
    return "".join(parts)


class _StorageReader(HTMLParser):
    def __init__(self, space: str) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.urls: list[str] = []
        self._space = space
        self._hidden: list[str] = []  # the open tags whose content is not shown
        self._macros: list[str] = []  # the names of the open macros
        self._adf_node_start = 0  # where the text of the last ADF node starts in `parts`
        self._is_issue_key = False
        self._verbatim = False
        self._link: tuple[int, str] | None = None  # where its text starts, and its target's name

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        self._separate(tag)
        self._note_target(tag, given)
        if self._hides_content(tag, given) or self._hidden[-1:] == [tag]:
            self._hidden.append(tag)
        if tag in _MACROS:
            self._macros.append(given.get("ac:name", ""))
        elif tag == "ac:parameter":
            self._is_issue_key = self._macros[-1:] == ["jira"] and given.get("ac:name") == "key"
        elif tag == "ac:adf-extension":
            self._adf_node_start = len(self.parts)
        elif tag == "ac:link":
            self._link = len(self.parts), ""
        elif tag in _TEXT_ATTRIBUTES:
            texts = (given.get(name) for name in _TEXT_ATTRIBUTES[tag])
            self.handle_data(next(filter(None, texts), ""))
        elif tag in ("pre", "ac:plain-text-body"):
            self._verbatim = True

    def handle_endtag(self, tag: str) -> None:
        if self._hidden[-1:] == [tag]:
            self._hidden.pop()
            self._is_issue_key = False
        elif tag in _MACROS:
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
        elif not self._hidden:
            if not self._verbatim:
                data = re.sub(r"\s+", " ", data)
                data = data.lstrip() if self._after_space() else data
            if data:
                self.parts.append(data)

    def _hides_content(self, tag: str, given: dict[str, str]) -> bool:
        if tag == "ac:adf-fallback":  # it repeats the node before it, if that has any text
            return any(part.strip() for part in self.parts[self._adf_node_start :])
        if tag not in _PARAMETERS:
            return tag in _HIDDEN
        name = given.get("ac:name") or given.get("key") or ""
        macro = self._macros[-1] if self._macros else ""
        if macro in _MACROS_SHOWING_TARGET and name in ("", "name", "user"):
            return False
        return name.lower() not in SHOWN_PARAMETERS and (macro, name) != ("expand", "")

    def _note_target(self, tag: str, given: dict[str, str]) -> None:
        """Record where a link leads, and the name that it shows if it has no text."""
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
        if tag == "ri:space":
            name = given.get("ri:space-key")
        if name and not self._link:  # an attached file, or the target of a macro
            self.handle_data(f" {name} ")
        elif name and self._link and not self._link[1]:
            self._link = self._link[0], name

    def _separate(self, tag: str) -> None:
        """Add the line break or space that stands at the edge of this tag."""
        if tag in _INLINE or tag.startswith("ri:"):
            return
        if tag not in _SPACED:
            self.parts.append("\n")
        elif not self._after_space():
            self.parts.append(" ")

    def _after_space(self) -> bool:
        return not self.parts or self.parts[-1][-1].isspace()

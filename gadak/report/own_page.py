"""A page of one's own: Markdown in which each `gadak` fence gives way to its command's answer."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gadak.base import times
from gadak.base.errors import GadakError
from gadak.base.files import read_text
from gadak.charts.html import templates
from gadak.charts.model import Shown
from gadak.charts.result import DEMO_NOTE, period_text
from gadak.metrics.periods import Period, choose_period
from gadak.metrics.selection import Selection
from gadak.query.base_reader import REMEDY
from gadak.query.reader import Reader

_SHIPPED = files("gadak.report") / "pages"
# Editors and site generators put their own settings here too, and those are passed over.
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n\s*[\w-]+[ \t]*:.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_LENGTH = re.compile(r"^[ \t]*length[ \t]*:([^#\n]*)", re.IGNORECASE | re.MULTILINE)
_INDENTED_FENCE = re.compile(r"\s*(```|~~~)+\s*gadak\b", re.IGNORECASE)
# A shell drops a comment outside quotes, and outside single quotes it joins a line that ends in a
# backslash to the next.
_NOT_WORDS = re.compile(
    r"""("(?:\\.|[^"\\])*"|'[^']*'|\\\S|\\ (?! *\n))|\\ *\n|(?<!\S)#[^\n]*""", re.DOTALL
)
_DORMANT = "These issues have not moved since this period, so it ends there."


class Fence(NamedTuple):
    line: int
    text: str
    is_closed: bool

    def words(self) -> list[str]:
        """Split the command as a POSIX shell would, with nothing expanded."""
        if not self.is_closed:
            raise GadakError("The fence is not closed. End it with a line like its first, as ```.")
        try:
            words = shlex.split(_NOT_WORDS.sub(_as_a_shell_keeps, self.text))
        except ValueError:
            raise GadakError("A quote is not closed, or the command ends in a backslash.") from None
        return list(dropwhile(lambda word: word in ("$", "gadak"), words))


def _as_a_shell_keeps(found: re.Match[str]) -> str:
    kept = found[1] or " "
    if not kept.startswith('"'):
        return kept
    return re.sub(r"(\\.)|\\\n", r"\1", kept)


class OwnPage:
    def __init__(self, name: str, markdown: str) -> None:
        self.name, self.markdown = name, markdown
        self.length: str | None = None  # of its period, if `--since` is not given
        text = markdown.replace("\r\n", "\n")
        if front := _FRONT_MATTER.match(text):
            if length := _LENGTH.search(front[0]):
                self.length = length[1].strip().strip("\"'")
                if times.parse_length(self.length) is None:
                    line = text.count("\n", 0, length.start()) + 1
                    raise GadakError(f"{name}, line {line}: Give a length such as 1w or 90d.")
            text = "\n" * front[0].count("\n") + text[front.end() :]
        # Raw HTML stays text, and an image would have to be loaded from somewhere.
        self._parser = MarkdownIt("js-default").disable("image")
        self._tokens = self._parser.parse(text)
        self._fences = [token for token in self._tokens if _is_command(token)]

    def fences(self) -> list[Fence]:
        fences = []
        for token in self._fences:
            first, after = token.map or (0, 0)
            lines = token.content.removesuffix("\n").count("\n") + bool(token.content)
            fences.append(Fence(first + 1, token.content, is_closed=after - first == lines + 2))
        return fences

    def warnings(self) -> list[str]:
        """Point out what was probably meant to be a command, but is not one."""
        found = [
            f"{self.name}, line {token.map[0] + 1}: A fence that is indented so far is only text."
            for token in self._tokens
            if token.type == "code_block" and token.map and _INDENTED_FENCE.match(token.content)
        ]
        if not (found or self._fences):
            return [f"{self.name} has no fence marked `gadak`, so the page has no figures."]
        return found

    def period(
        self, db: Reader, selection: Selection, since: str | None, until: str | None
    ) -> Period:
        """Return the report's period, which without `since` has the page's own length."""
        if since is not None or self.length is None:
            return choose_period(db, selection, since, until)
        period = choose_period(db, selection, None, until, only_its_end=True)
        start = times.read_instant(self.length, period.until, db.zone())
        return period._replace(since=times.midnight(start.astimezone(db.zone())))

    def render(
        self,
        answers: Sequence[Shown],
        period: Period,
        scope: Sequence[str],
        warnings: Collection[str],
    ) -> str:
        """Return the page as HTML. There is an answer for each fence.

        A warning that several answers have is shown once, at the top.
        """
        counts = Counter(note for answer in answers for note in answer.notes)
        common = [
            n for n, count in counts.items() if n == DEMO_NOTE or (count > 1 and n in warnings)
        ]
        environment = templates("gadak.report")
        section = environment.get_template("own_section.html")
        sections = {
            id(token): section.render(
                shown=replace(answer, notes=[note for note in answer.notes if note not in common]),
                command=token.content.strip(),
            )
            for token, answer in zip(self._fences, answers, strict=True)
        }
        tokens = [
            Token("html_block", "", 0, content=sections[id(token)])
            if id(token) in sections
            else _aligned_by_class(token)
            for token in self._tokens
        ]
        has_title = bool(tokens) and tokens[0].tag == "h1"
        words = (child.content for child in tokens[1].children or ()) if has_title else ()
        return environment.get_template("own_page.html").render(
            title="".join(words) or Path(self.name).stem,
            subtitle=" · ".join([period_text(period), *scope]),
            zone=period.since.tzinfo,
            notices=[
                *(note.removesuffix(REMEDY) for note in common),
                *([_DORMANT] if period.is_dormant else []),
            ],
            has_remedy=any(note.endswith(REMEDY) for note in common),
            body=self._parser.renderer.render(tokens[3 * has_title :], self._parser.options, {}),
        )


def _is_command(token: Token) -> bool:
    return token.type == "fence" and token.info.lower().split()[:1] == ["gadak"]


def _aligned_by_class(token: Token) -> Token:
    """Replace the style of a table's cell, which the page's security policy would refuse."""
    if style := token.attrs.get("style"):
        return token.copy(attrs={"class": str(style).removeprefix("text-align:")})
    return token


def shipped_names() -> list[str]:
    return sorted(file.name.removesuffix(".md") for file in _SHIPPED.iterdir())


def find_page(name: str) -> OwnPage:
    """Read a Markdown file, or else the page of this name that comes with gadak."""
    path = Path(name).expanduser()
    if path.is_file():
        return OwnPage(name, read_text(path))
    if name in shipped_names():
        return OwnPage(name, (_SHIPPED / f"{name}.md").read_text("utf-8"))
    raise GadakError(
        f"There is no file {name}. Give a Markdown file, or a page that comes with gadak:"
        f" {' or '.join(shipped_names())}."
    )

"""Which of a site's fields is which. Ids differ on every site; names repeat or get translated."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from gadak.base.errors import GadakError
from gadak.model.catalog import Field
from gadak.model.records import id_order

_GREENHOPPER = "com.pyxis.greenhopper.jira:"
_STORY_POINT_NAMES = ("story points", "story point estimate", "story point")

# A changelog without field ids names a built-in field in English, or in the language of whoever
# changed it. The site's own field list adds the account's language to these.
_BUILT_IN = {
    "assignee": ("담당자", "经办人", "担当者", "bearbeiter", "responsable"),
    "attachment": ("첨부 파일",),
    "components": ("component", "구성 요소", "컴포넌트"),
    "duedate": ("due date", "기한"),
    "fixVersions": ("fix version", "fixversions", "수정 버전"),
    "issuelinks": ("link", "링크"),
    "issuetype": ("issue type", "이슈 유형"),
    "key": ("issuekey", "키"),
    "labels": ("레이블",),
    "parent": ("issueparentassociation", "parent issue", "상위 항목"),
    "priority": ("우선 순위", "우선순위", "优先级", "優先度", "priorität", "priorité", "prioridad"),
    "project": ("프로젝트",),
    "reporter": ("보고자",),
    "resolution": ("해결", "해결책", "解决结果", "解決状況", "lösung", "résolution", "resolución"),
    "status": ("상태", "状态", "ステータス", "état", "estado", "статус"),
    "summary": ("요약",),
    "versions": ("version",),
}
_BUILT_IN_IDS = {name: field for field, names in _BUILT_IN.items() for name in (field, *names)}
# Data Center logs these under their English names even where the field list translates them.
_ROLE_NAMES = {"sprint": "sprint", "epic link": "parent", "story points": "story_points"}


class FieldMap:
    def __init__(
        self,
        fields: Iterable[Field],
        aliases: Mapping[str, str] | None = None,
        body_fields: Sequence[str] = (),
    ) -> None:
        self._fields = {f.id: f for f in sorted(fields, key=lambda f: id_order(f.id))}
        self._chosen = {
            alias: self._find(ref, "[fields]") for alias, ref in (aliases or {}).items()
        }
        self.aliases = self._assign_aliases()  # by field id
        self.sprint = self._role("sprint", self._of_type("gh-sprint"))
        self.epic_link = self._role("epic_link", self._of_type("gh-epic-link"))
        self.epic_name = self._role("epic_name", self._of_type("gh-epic-label"))
        named = [f.id for name in _STORY_POINT_NAMES for f in self._named(name, custom=True)]
        self.story_points = self._role("story_points", named + self._of_type("jsw-story-points"))
        by_alias = {alias: field_id for field_id, alias in self.aliases.items()}
        body = (by_alias.get(ref) or self._find(ref, "body_fields") for ref in body_fields)
        self.body = list(dict.fromkeys(body))
        self._roles = {
            "issuekey": "key",
            **dict.fromkeys(self.sprint, "sprint"),
            **dict.fromkeys(self.epic_link, "parent"),
            **dict.fromkeys(self.story_points, "story_points"),
        }
        self.logged_field = cache(self._logged_field)
        self.custom_field = cache(self._custom_field)

    def _custom_field(self, field_id: str) -> tuple[str, str] | None:
        """Its alias and the last part of its type, such as `textarea`, if it goes in `custom`."""
        if not (field_id in self.aliases or field_id.startswith("customfield_")):
            return None
        kind = "sprint" if field_id in self.sprint else self._type_of(field_id)
        return self.aliases.get(field_id, field_id), kind

    def _type_of(self, field_id: str) -> str:
        field = self._fields.get(field_id)
        return (field.type or "").rpartition(":")[2] if field else ""

    def _logged_field(self, field_id: str | None, name: str, kind: str | None) -> str:
        """`changelog.field` for an item with that `fieldId`, `field` and `fieldtype`."""
        folded = _fold(name)
        if field_id:
            # Cloud has retired the Epic Link and may no longer list it, but old history has it.
            if folded == "epic link" and not self._type_of(field_id):
                return "parent"
            return self._roles.get(field_id) or _BUILT_IN_IDS.get(field_id.lower(), field_id)
        found = [field.id for field in self._named(folded, custom=kind == "custom")]
        if kind != "custom":
            known = _BUILT_IN_IDS.get(folded) or (found[0] if found else folded)
            return self._roles.get(known, known)
        if role := next((self._roles[each] for each in found if each in self._roles), None):
            return role
        if not found and _ROLE_NAMES.get(folded) in self._roles.values():
            return _ROLE_NAMES[folded]
        return found[0] if len(found) == 1 else f"custom:{name}"

    def _named(self, folded: str, *, custom: bool | None = None) -> list[Field]:
        fields = (f for f in self._fields.values() if _fold(f.name or "") == folded)
        return [field for field in fields if custom is None or bool(field.custom) == custom]

    def _of_type(self, suffix: str) -> list[str]:
        return [field.id for field in self._fields.values() if field.type == _GREENHOPPER + suffix]

    def _role(self, alias: str, found: list[str]) -> list[str]:
        return [self._chosen[alias]] if alias in self._chosen else list(dict.fromkeys(found))

    def _find(self, ref: str, setting: str) -> str:
        folded = _fold(ref)
        if ref in self._fields:
            return ref
        found = [field.id for field in self._named(folded)]
        if len(found) == 1:
            return found[0]
        if found:
            raise GadakError(
                f'{setting}: "{ref}" names {" and ".join(found)}. Give one of these ids.'
            )
        # `/field` leaves out some fields that issues have, so an id is taken on trust.
        if number := re.fullmatch(r"(?:customfield_)?(\d+)|cf\[(\d+)\]", folded):
            return f"customfield_{number[1] or number[2]}"
        names = [field.name for field in self._fields.values() if field.name]
        close = "".join(f' Did you mean "{n}"?' for n in difflib.get_close_matches(ref, names, 1))
        raise GadakError(f'{setting}: the site has no field "{ref}".{close}')

    def _assign_aliases(self) -> dict[str, str]:
        aliases = {field_id: alias for alias, field_id in self._chosen.items()}
        if len(aliases) < len(self._chosen):
            twice = next(alias for alias, each in self._chosen.items() if aliases[each] != alias)
            raise GadakError(
                f"[fields]: {twice} and another alias name one field. Keep one of them."
            )
        taken = set(self._chosen)
        # The oldest field keeps the plain alias, so a new namesake changes nobody's queries.
        for field in self._fields.values():
            if field.custom and field.id not in aliases:
                alias = _slug(field.name or "") or field.id
                while alias in taken:
                    alias += "_" + field.id.removeprefix("customfield_")
                aliases[field.id] = alias
                taken.add(alias)
        return aliases


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _slug(name: str) -> str:
    kept = " "
    for char in unicodedata.normalize("NFKC", name).lower():
        # Thai and Hindi write vowels as marks on a letter, which `\w` does not match.
        is_on_letter = unicodedata.category(char).startswith("M") and kept[-1] != " "
        kept += char if char.isalnum() or is_on_letter else " "
    slug = "_".join(kept.split())
    # SQLite reads `custom ->> '2nd'` as an array index.
    return f"field_{slug}" if slug[:1].isdigit() else slug

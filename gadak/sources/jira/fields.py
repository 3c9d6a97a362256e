"""Identifying a site's fields. Ids differ on every site, and names repeat or get translated."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.wording import close_matches
from gadak.model.catalog import Field
from gadak.model.fields import (
    BUILT_IN,
    STORY_POINT_NAMES,
    FieldSpec,
    Kind,
    custom_field,
    kind_of_type,
)
from gadak.model.records import id_order
from gadak.text.folding import fold_name


class _Role(NamedTuple):
    """How to find the custom fields that play one part, such as that of the story points."""

    type: str | None  # the last part of the plug-in type that only they have
    names: tuple[str, ...]  # their names in English, the most usual first
    kinds: tuple[Kind, ...]  # the kinds of field that `[fields]` may give this part
    found_by_name: bool = False  # else the name counts only where the site gives no type


_ROLES = {
    "sprint": _Role("gh-sprint", ("sprint",), (Kind.SPRINT,)),
    "epic_link": _Role("gh-epic-link", ("epic link",), (Kind.ISSUE, Kind.TEXT)),
    "parent_link": _Role("jpo-custom-field-parent", ("parent link",), (Kind.ISSUE, Kind.TEXT)),
    "epic_name": _Role("gh-epic-label", ("epic name",), (Kind.TEXT, Kind.RICH_TEXT, Kind.OPTION)),
    "story_points": _Role(
        "jsw-story-points",
        STORY_POINT_NAMES,
        (Kind.NUMBER, Kind.OPTION, Kind.TEXT),
        found_by_name=True,
    ),
    "flagged": _Role(None, ("flagged",), (Kind.OPTION,), found_by_name=True),
}
# Older configs may use these as ordinary aliases, for a field of any kind.
_ALSO_PLAIN_ALIASES = ("flagged", "parent_link")
ROLE_NAMES = frozenset(name for role in _ROLES.values() for name in role.names)
# `changelog.field` for the changes of the fields in these roles.
_LOGGED_AS = {"sprint": "sprint", "epic_link": "parent", "story_points": "story_points"}
_TEAM_MANAGED_POINTS = "story point estimate"

# The ids of Jira's own fields, by what a changelog may call them. The site's field list adds the
# names in the account's language.
_BUILT_IN_IDS = {
    "attachment": "attachment",
    "첨부 파일": "attachment",
    "link": "issuelinks",
    "링크": "issuelinks",
    **{
        name: field.jira_id
        for field in BUILT_IN
        if field.jira_id not in _ROLES
        for name in (field.jira_id.lower(), *field.log_names)
    },
}


class FieldMap:
    def __init__(
        self,
        fields: Iterable[Field],
        aliases: Mapping[str, str] | None = None,
        body_fields: Sequence[str] = (),
        estimation_fields: Mapping[str, str] | None = None,
    ) -> None:
        """`estimation_fields` has, by project id, the field that its boards estimate with."""
        self._fields = {f.id: f for f in sorted(fields, key=lambda f: id_order(f.id))}
        self._arguments = list(self._fields.values()), aliases, body_fields, estimation_fields
        self._by_name: dict[str, list[Field]] = {}
        for field in self._fields.values():
            self._by_name.setdefault(fold_name(field.name or ""), []).append(field)
        self._chosen = {
            alias: self._find(ref, "[fields]") for alias, ref in (aliases or {}).items()
        }
        self.aliases = self._assign_aliases()  # by field id
        self.roles = {role: self._fields_in_role(role) for role in _ROLES}  # field ids by role
        self.in_roles = {field_id for ids in self.roles.values() for field_id in ids}
        # The fields whose role only an untranslated name or the shape of their values gave away.
        self.hinted = [
            field.id
            for field in self._fields.values()
            if field.id in self.in_roles
            and fold_name(field.name or "") not in ROLE_NAMES
            and (field.untranslated_name or field.holds_sprints)
        ]
        by_alias = {alias: field_id for field_id, alias in self.aliases.items()}
        body = (by_alias.get(ref) or self._find(ref, "body_fields") for ref in body_fields)
        self.body = list(dict.fromkeys(body))
        self.estimation_fields = {
            project_id: field_id
            for project_id, field_id in (estimation_fields or {}).items()
            if field_id.startswith("customfield_") and "story_points" not in self._chosen
        }
        self._logged_as = {
            field_id: name for role, name in _LOGGED_AS.items() for field_id in self.roles[role]
        }
        # Each of these is asked the same few questions for every issue.
        self.spec = cache(self._spec)
        self.logged_field = cache(self._logged_field)
        self.custom_fields_meant = cache(self._custom_fields_meant)
        self.points_fields = cache(self._points_fields)

    def __reduce__(self) -> tuple[type["FieldMap"], tuple[object, ...]]:
        """Pickle what it was made from, since its caches cannot be pickled."""
        return FieldMap, self._arguments

    def _spec(self, field_id: str) -> FieldSpec | None:
        """Return the registry's entry for a field that goes in `issues.custom`."""
        if not (field_id in self.aliases or field_id.startswith("customfield_")):
            return None
        type_name = self._type_of(field_id)
        if custom_field(field_id, type_name, None).kind is Kind.OTHER:
            role = next((role for role, ids in self.roles.items() if field_id in ids), None)
            if role in ("sprint", "epic_link", "parent_link"):
                type_name = _ROLES[role].type or type_name
        return custom_field(field_id, type_name, self.aliases.get(field_id))

    def _is_untyped(self, field_id: str) -> bool:
        """Tell whether the site does not list the field, or gives it no plug-in type."""
        field = self._fields.get(field_id)
        return not field or field.type in (None, "any", "array")

    def _points_fields(self, project_id: str | None, team_managed: bool | None) -> Sequence[str]:
        """Return the fields that may hold the points in a project. Others hold left-overs."""
        if project_id in self.estimation_fields:
            return [self.estimation_fields[project_id]]
        found = self.roles["story_points"]
        return [each for each in found if self._is_team_managed(each) is team_managed] or found

    def _is_team_managed(self, field_id: str) -> bool:
        field = self._fields.get(field_id)
        is_named_so = field is not None and _TEAM_MANAGED_POINTS in _names(field)
        return is_named_so or self._type_of(field_id) == _ROLES["story_points"].type

    def _logged_field(self, field_id: str | None, name: str, kind: str | None) -> str:
        """Return `changelog.field` for an item with that `fieldId`, `field` and `fieldtype`."""
        folded = fold_name(name)
        if field_id:
            # Cloud has retired the Epic Link and may no longer list it, but old history has it.
            if folded == "epic link" and not self._type_of(field_id):
                return "parent"
            return self._logged_as.get(field_id) or _BUILT_IN_IDS.get(field_id.lower(), field_id)
        if kind != "custom":
            listed = (field.id for field in self._by_name.get(folded, ()) if not field.custom)
            found = _BUILT_IN_IDS.get(folded) or next(listed, folded)
            return self._logged_as.get(found) or _BUILT_IN_IDS.get(found, found)
        meant = self._custom_fields_meant(None, name, kind)
        if role_name := next((self._logged_as[i] for i in meant if i in self._logged_as), None):
            return role_name
        return meant[0] if len(meant) == 1 else f"custom:{name}"

    def _custom_fields_meant(
        self, field_id: str | None, name: str, kind: str | None
    ) -> Sequence[str]:
        """Return the custom fields that a changelog item may be about. Only Cloud says which."""
        if field_id or kind != "custom":
            return [field_id] if field_id and field_id.startswith("customfield_") else []
        folded = fold_name(name)
        if named := [field.id for field in self._by_name.get(folded, ()) if field.custom]:
            return named
        # Data Center logs these in English even where the list of fields translates them.
        return next((self.roles[role] for role in _ROLES if folded == _ROLES[role].names[0]), [])

    def _type_of(self, field_id: str) -> str:
        """Return the last part of the field's type, such as `textarea`."""
        field = self._fields.get(field_id)
        return (field.type or "").rpartition(":")[2] if field else ""

    def _fields_in_role(self, name: str) -> list[str]:
        role = _ROLES[name]
        if name in self._chosen and self._fits(self._chosen[name], role):
            return [self._chosen[name]]
        if name in self._chosen and name not in _ALSO_PLAIN_ALIASES:
            raise GadakError(self._misfit(name))
        custom = [field for field in self._fields.values() if field.custom]
        named = [
            field.id
            for english in role.names
            for field in custom
            if english in _names(field) and (role.found_by_name or self._is_untyped(field.id))
        ]
        typed = [field.id for field in custom if self._type_of(field.id) == role.type]
        if name == "sprint":
            typed += [field.id for field in custom if field.holds_sprints]
        found = named + typed if role.found_by_name else typed or named
        return [field_id for field_id in dict.fromkeys(found) if self._fits(field_id, role)]

    def _fits(self, field_id: str, role: _Role) -> bool:
        return kind_of_type(self._type_of(field_id)) in (*role.kinds, Kind.OTHER)

    def _misfit(self, role: str) -> str:
        field = self._fields[self._chosen[role]]
        return (
            f'[fields] {role}: "{field.name}" ({field.id}) is a field of type'
            f" {self._type_of(field.id)}, which cannot serve as {role}. Name another field, or give"
            " this one another alias."
        )

    def _find(self, ref: str, setting: str) -> str:
        """Return the id of the field that a setting names by its id or by its name."""
        folded = fold_name(ref)
        if ref in self._fields:
            return ref
        found = [field.id for field in self._by_name.get(folded, ()) if field.name]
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
        close = "".join(f' Did you mean "{n}"?' for n in close_matches(ref, names)[:1])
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


def _names(field: Field) -> tuple[str, str]:
    return fold_name(field.name or ""), fold_name(field.untranslated_name or "")


def _slug(name: str) -> str:
    """Turn a field's name into an alias, as `steps_to_reproduce` for "Steps to reproduce"."""
    kept = " "
    for char in unicodedata.normalize("NFKC", name).lower():
        # Thai and Hindi write vowels as marks on a letter, which `\w` does not match.
        is_on_letter = unicodedata.category(char).startswith("M") and kept[-1] != " "
        kept += char if char.isalnum() or is_on_letter else " "
    slug = "_".join(kept.split())
    # SQLite reads `custom ->> '2nd'` as an array index.
    return f"field_{slug}" if slug[:1].isdigit() else slug

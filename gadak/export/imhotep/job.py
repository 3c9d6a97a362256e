"""What to export: the flags, the settings and the builder's `.properties` file together."""

import codecs
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import javaproperties
import pydantic

from gadak.base.errors import GadakError
from gadak.base.key_lists import split_keys
from gadak.base.wording import did_you_mean
from gadak.config.addresses import site_url
from gadak.config.file import Config, Export, SiteSection, load_config
from gadak.export.imhotep.custom import Definition, load_definitions
from gadak.export.imhotep.window import Window

AnySite = TypeVar("AnySite", bound=SiteSection)

# The builder's keys, and their names under [export]. The builder writes the last two with a doubled
# dot, which `_normalize_key` takes out.
_SETTINGS = {
    "jira.project": "projects",
    "jira.projectexcluded": "exclude_projects",
    "indexname": "actions_dataset",
    "customfieldsfile": "custom_fields",
    "retain.tsv": "keep_files",
    "index.maxstringtermlength": "max_length",
    "snapshot.build": "snapshot",
    "snapshot.indexname": "issues_dataset",
    "snapshot.lookbackmonths": "lookback_months",
    "snapshot.deliveryleadtime.types": "lead_time_types",
    "snapshot.deliveryleadtime.statuses": "lead_time_statuses",
    "snapshot.deliveryleadtime.resolutions": "lead_time_resolutions",
}
_KEYS = {
    *_SETTINGS,
    *("jira.baseurl", "jira.username", "jira.password", "jira.fields", "jira.expand"),
    *("iupload.url", "iupload.username", "iupload.password"),
    *("snapshot.read.retries", "snapshot.write.retries"),
}
_VARIABLE = re.compile(r"\$\{([^{}]+)\}")
# Two escapes are replaced by control characters before the file is parsed. `\,` must survive the
# splitting of lists, and a `\u` without its digits is an error only if that value is used.
_ESCAPED_COMMA = "\0"
_BAD_ESCAPE = "\1"
_PLACEHOLDERS = {"\\,": _ESCAPED_COMMA, "\\u": _BAD_ESCAPE}
_ESCAPE = re.compile(r"\\(?:u[0-9A-Fa-f]{4}|.)")


class Job(NamedTuple):
    settings: Export
    definitions: Sequence[Definition]
    window: Window
    datasets: dict[str, str]  # Imhotep's name for each wanted table, `actions` or `issues`


def plan_job(config: Config, window: Window, *, projects: Sequence[str], only: str | None) -> Job:
    """Combine the settings with the flags. `only` names the one table that is wanted."""
    settings = config.export
    if projects:
        scope = {"projects": split_keys(projects), "exclude_projects": []}
        settings = settings.model_copy(update=scope)
    datasets = _choose_datasets(settings, only)
    file = settings.custom_fields
    definitions = load_definitions(config.path_to(file)) if file else []
    return Job(settings, definitions, window, datasets)


def _choose_datasets(settings: Export, only: str | None) -> dict[str, str]:
    datasets = {"actions": settings.actions_dataset, "issues": settings.issues_dataset}
    if only:
        return {only: datasets[only]}
    if not settings.snapshot:
        return {"actions": settings.actions_dataset}
    if settings.actions_dataset.lower() == settings.issues_dataset.lower():
        raise GadakError(
            f"Both datasets are named {settings.actions_dataset}. Give each a name of its own."
        )
    return datasets


def load_for_export(
    config_file: str | None, props: str | None, warn: Callable[[str], None]
) -> Config:
    config = load_config(config_file)
    return PropertiesFile(props, warn).for_export(config) if props else config


class PropertiesFile:
    def __init__(self, path: str, warn: Callable[[str], None]) -> None:
        self._file = Path(path).expanduser()
        self._values: dict[str, list[str]] = {}
        for key, value in self._read():
            self._values.setdefault(_normalize_key(key), []).append(value)
        if _KEYS.isdisjoint(self._values):
            raise GadakError(
                f"{self._file} has none of the builder's settings, such as indexname. It must be a"
                " Java .properties file, in Latin-1."
            )
        self._warn_of_unknown_keys(warn)

    def _warn_of_unknown_keys(self, warn: Callable[[str], None]) -> None:
        # A file may define any key for use in ${...}, so an unknown one is not an error.
        all_text = " ".join(value for values in self._values.values() for value in values)
        used = set(map(_normalize_key, _VARIABLE.findall(all_text)))
        for key in sorted(self._values.keys() - _KEYS - used):
            if not any(self._values[key]):
                # It may be a password that slipped onto a line of its own.
                warn(f"{self._file}: a line that sets nothing is ignored.")
                continue
            advice = did_you_mean(key, _KEYS)
            warn(f"{self._file}: {key} is not a setting, so it is ignored. {advice}".rstrip())

    def for_export(self, config: Config) -> Config:
        """Return `config` with this file's export and upload settings."""
        given: dict[str, Any] = {"groups": _wants_groups(config)}
        if "keep_files" not in config.export.model_fields_set:
            given["keep_files"] = False  # the builder's default
        for key, name in _SETTINGS.items():
            is_list = isinstance(Export.model_fields[name].default, list)
            if value := self._list(key) if is_list else self._text(key):
                given[name] = value
        if "custom_fields" in given:
            given["custom_fields"] = str(self._resolve_path(given["custom_fields"]).absolute())
        upload = config.export.upload.model_dump()
        given["upload"] = upload | {
            "attempts": self._text("snapshot.write.retries") or upload["attempts"]
        }
        try:
            export = Export.model_validate(config.export.model_dump() | given)
        except pydantic.ValidationError as error:
            first = error.errors()[0]
            keys = {name: key for key, name in _SETTINGS.items()}
            key = keys.get(str(first["loc"][0]), "snapshot.write.retries")
            cause = first["msg"].removeprefix("Value error, ")
            raise GadakError(f"{self._file}: {key}: {cause}.") from error
        export.upload = self._login(export.upload, "iupload", self._text("iupload.url"))
        return config.model_copy(update={"export": export})

    def for_sync(self, config: Config) -> Config:
        """Return `config` with this file's site, login and projects."""
        jira = self._login(config.jira, "jira", self._text("jira.baseurl"))
        jira.projects = split_keys(self._list("jira.project"))
        jira.exclude_projects = split_keys(self._list("jira.projectexcluded"))
        export = config.export.model_copy(update={"groups": _wants_groups(config)})
        return config.model_copy(update={"jira": jira, "export": export})

    def _login(self, section: AnySite, prefix: str, url: str) -> AnySite:
        """Return a copy of a section of the config, with the address and the login of this file."""
        section = section.model_copy()
        if url and section.url and not _same_site(url, section.url):
            # The config's token is meant for another site, and must not be sent to this one.
            section.user = section.token_file = section.token_command = None
        section.url = url or section.url
        section.user = self._text(f"{prefix}.username") or section.user
        section.use_password(self._text(f"{prefix}.password"))
        return section

    def _resolve_path(self, name: str) -> Path:
        # On the builder's classpath, a leading slash meant its own folder.
        beside = self._file.parent / name.lstrip("/")
        return beside if beside.exists() else self._file.parent / name

    def _text(self, key: str) -> str:
        """Return a key's value. If the key is repeated, the builder takes the first."""
        return (
            self._expand(self._values.get(key, [""])[0], key).replace(_ESCAPED_COMMA, ",").strip()
        )

    def _list(self, key: str) -> list[str]:
        """Return a key's values, which commas or repeats of the key separate."""
        parts = ",".join(self._expand(value, key) for value in self._values.get(key, ())).split(",")
        return [part.replace(_ESCAPED_COMMA, ",").strip() for part in parts if part.strip()]

    def _expand(self, value: str, *open_keys: str) -> str:
        """Replace each ${...}. `open_keys` are the keys being expanded, the innermost first."""

        def replace(match: re.Match[str]) -> str:
            if match[1].startswith("env:"):
                return os.environ.get(match[1][4:], match[0])
            if (key := _normalize_key(match[1])) in open_keys:
                raise GadakError(f"{self._file}: {match[0]} refers to itself.")
            found = self._values.get(key)
            return self._expand(found[0], key, *open_keys) if found else match[0]

        if _BAD_ESCAPE in value:
            raise GadakError(f"{self._file}: {open_keys[0]}: write a backslash as two.")
        return _VARIABLE.sub(replace, value)

    def _read(self) -> list[tuple[str, str]]:
        try:
            text = self._file.read_bytes().removeprefix(codecs.BOM_UTF8).decode("latin-1")
        except OSError as error:
            raise GadakError(f"Cannot read {self._file}: {error.strerror}.") from error
        text = _ESCAPE.sub(lambda escape: _PLACEHOLDERS.get(escape[0], escape[0]), text)
        return javaproperties.loads(text, object_pairs_hook=list)


def _wants_groups(config: Config) -> bool:
    """Tell whether to fill the group columns. Only an explicit `false` turns them off."""
    return config.export.groups is not False


def _same_site(one: str, other: str) -> bool:
    try:
        return site_url(one) == site_url(other)
    except GadakError:
        return False  # a bad address is reported if it comes to be used


def _normalize_key(key: str) -> str:
    return key.lower().replace("..", ".")

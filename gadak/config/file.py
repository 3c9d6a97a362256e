"""Reading and checking `config.toml`."""

import re
import tomllib
from collections.abc import Callable
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from gadak.base import mirror_file
from gadak.base.errors import GadakError, UsageError
from gadak.base.files import read_text
from gadak.base.key_lists import split_words
from gadak.base.times import read_zone
from gadak.base.wording import close_matches
from gadak.model.settings import STALE_DAYS, ConfiguredSettings, Settings
from gadak.model.work_calendar import WEEKDAYS

_WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DASH = r"\s*(?:[-\N{EN DASH}~]|\bto\b)\s*"
_CLOCK_TIME = re.compile(r"(\d\d?)(?:[:.]([0-5]\d))?\s*(am|pm)?")
_DAY = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")


def zone_name(text: str) -> str:
    try:
        return str(read_zone(text))
    except UsageError as error:
        raise ValueError(str(error)) from None


def working_days(value: object) -> list[str]:
    """Read days such as `Monday` or `mon`, and ranges such as `sun-thu`."""
    numbers: set[int] = set()
    for entry in _entries(value):
        ends = [_weekday_number(word) for word in re.split(_DASH, entry.lower(), maxsplit=1)]
        length = (ends[-1] - ends[0]) % 7 + 1
        numbers.update((ends[0] + step) % 7 for step in range(length))
    if not numbers:
        raise ValueError('name at least one working day, as in ["mon", "tue"]')
    return [WEEKDAYS[number] for number in sorted(numbers)]


def _weekday_number(word: str) -> int:
    for number, name in enumerate(_WEEKDAY_NAMES):
        if len(word) >= 2 and name.startswith(word):
            return number
    raise ValueError(f'"{word}" is not a day of the week; write {", ".join(WEEKDAYS)}')


def working_hours(value: object) -> list[str]:
    """Read one range such as `09:00-17:00`, or several for a day with a break."""
    shifts = sorted(_shift(entry) for entry in _entries(value))
    if not shifts:
        raise ValueError('give the working hours, as in "09:00-17:00"')
    for (_, end), (start, _) in pairwise(shifts):
        if start < end:
            raise ValueError(f"the ranges overlap from {start} on")
    return ["-".join(shift) for shift in shifts]


def _shift(text: str) -> tuple[str, str]:
    ends = [_clock_time(part) for part in re.split(_DASH, text.lower())]
    if len(ends) != 2 or not (ends[0] and ends[1]):
        raise ValueError(f'"{text}" is not a range of hours such as "09:00-17:00"')
    start, end = ends[0], "24:00" if ends[1] == "00:00" else ends[1]
    if end <= start:
        raise ValueError(
            f'"{text}" does not end after it starts; use the 24-hour clock, and write a night'
            ' shift as two ranges, as in "00:00-06:00, 22:00-24:00"'
        )
    return start, end


def _clock_time(text: str) -> str | None:
    if not (match := _CLOCK_TIME.fullmatch(text)):
        return None
    hour, minute, half_of_day = int(match[1]), match[2] or "00", match[3]
    if half_of_day and 1 <= hour <= 12:
        hour = hour % 12 + (12 if half_of_day == "pm" else 0)
    time = f"{hour:02}:{minute}"
    return time if time <= "24:00" else None


def holiday_dates(value: object) -> list[str]:
    """Read days with the year first, whether TOML has them as text or as dates."""
    days = set()
    for entry in _entries(value):
        try:
            if not (match := _DAY.fullmatch(entry)):
                raise ValueError(entry)
            days.add(str(date(*map(int, match.groups()))))
        except ValueError:
            raise ValueError(f'"{entry}" is not a day with the year first: 2026-03-02') from None
    return sorted(days)


def country_code(text: str) -> str:
    """Read a country's ISO code such as `KR`, or a region's such as `DE-BY`."""
    import holidays  # here, since it is slow to import and few configs name a country

    country, _, region = text.upper().replace("_", "-").partition("-")
    try:
        known = holidays.country_holidays(country)
    except NotImplementedError:
        raise ValueError(
            f'no holidays are known for "{text}"; give an ISO code such as "KR" or "DE-BY"'
        ) from None
    if not region:
        return country
    regions = {name.upper(): name for name in known.subdivisions}
    if region not in regions:
        listed = ", ".join(regions.values()) or "none"
        raise ValueError(f'{country} has no region "{region}"; its regions are: {listed}')
    return f"{country}-{regions[region]}"


def _entries(value: object) -> list[str]:
    """Take a list, or one text with commas between the entries."""
    values = value if isinstance(value, list | tuple) else [value]
    texts = [str(each.date() if isinstance(each, datetime) else each) for each in values]
    return [entry.strip() for text in texts for entry in text.split(",") if entry.strip()]


def _list_of_words(spell: Callable[[str], str]) -> BeforeValidator:
    """Accept a list, or one text with commas, and pass each word through `spell`."""

    def split(value: Any) -> Any:
        texts = _one_or_many(value)
        if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
            return split_words(texts, spell)
        return value  # for pydantic to say what is wrong with it

    return BeforeValidator(split)


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _category(value: Any) -> Any:
    """Accept a status category as Jira shows it ("To Do") or as its API spells it."""
    word = re.sub(r"[\s_-]", "", value.lower()) if isinstance(value, str) else value
    return {"indeterminate": "inprogress", "todo": "new"}.get(str(word), word)


def _groups(value: Any) -> Any:
    """Check the shape of `[groups.NAME]`, in words that show the right one."""
    for name, members in value.items() if isinstance(value, dict) else ():
        if not isinstance(members, dict):
            raise ValueError(f"put `{name}` under a heading with a name, such as [groups.team]")
        for member, jql in members.items():
            if not (isinstance(jql, str) and jql.strip()):
                raise ValueError(f'`{member}` of [groups.{name}] needs JQL, as in "project = APP"')
    return value


def _dataset(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name} cannot name a dataset; use letters alone, as in jiraactions")
    return name


Dataset = Annotated[str, pydantic.AfterValidator(_dataset)]
Keys = Annotated[list[str], _list_of_words(str.upper)]
Names = Annotated[list[str], BeforeValidator(_one_or_many)]
Category = Annotated[Literal["new", "inprogress", "done"], BeforeValidator(_category)]


class Section(BaseModel):
    """A table of the config. Its keys may be in any letter case, and an unknown one is an error."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = {key.lower().replace("-", "_"): value for key, value in data.items()}
        for key in data.keys() - cls.model_fields.keys():
            if key in ("token", "api_token", "password"):
                raise ValueError(f"`{key}` is not read from here; use token_file or token_command")
            if key == "stale_days":
                raise ValueError("`stale_days` belongs at the top, before any [section]")
            close = close_matches(key, cls.model_fields)
            advice = (
                f"did you mean `{close[0]}`?" if close else f"known: {', '.join(cls.model_fields)}"
            )
            raise ValueError(f"unknown setting `{key}`; {advice}")
        return data


class SiteSection(Section):
    """The address of a server, and how to log in to it."""

    url: str | None = None
    user: str | None = None
    token_file: str | None = None
    token_command: str | None = None
    client_certificate: str | None = None
    client_key: str | None = None
    workers: int | None = Field(None, ge=1, le=32)
    timeout: float = Field(60, gt=0)

    _password: str = pydantic.PrivateAttr("")

    @model_validator(mode="after")
    def _refuse_key_without_certificate(self) -> Self:
        if self.client_key and not self.client_certificate:
            raise ValueError("`client_key` needs `client_certificate` beside it")
        return self

    @property
    def password(self) -> str:
        """The password from the Imhotep builder's file. The config itself holds no secret."""
        return self._password

    def use_password(self, password: str) -> None:
        self._password = password


class Jira(SiteSection):
    projects: Keys = []
    exclude_projects: Keys = []
    jql: str | None = None
    filter: str | None = None
    board: str | None = None
    body_fields: Names = []
    clone_link_types: Names = []
    me: str | None = None


class Confluence(SiteSection):
    spaces: Annotated[list[str], _list_of_words(str)] = []


class Mode(Section):
    workspace: str | None = None
    url: str | None = None
    exclude_spaces: Annotated[list[str], _list_of_words(str.lower)] = []
    timeout: float = Field(60, gt=0)


class Upload(SiteSection):
    attempts: int = Field(5, ge=1)


class Export(Section):
    timezone: str = "UTC-6"
    projects: Keys = []
    exclude_projects: Keys = []
    actions_dataset: Dataset = "jiraactions"
    issues_dataset: Dataset = "jiraissues"
    snapshot: bool = True
    lookback_months: int | None = Field(None, ge=0, le=12_000)
    max_length: int | None = Field(None, ge=11)
    custom_fields: str | None = None
    closed_statuses: Names = []
    lead_time_types: Names = []
    lead_time_statuses: Names = []
    lead_time_resolutions: Names = []
    groups: bool | None = None
    keep_files: bool = True
    upload: Upload = Upload()


class Events(Section):
    wait_days: float = Field(30, ge=0, le=36_500)


class Calendar(Section):
    """A setting that is left out has the default that `CalendarSettings` gives it."""

    timezone: Annotated[str, pydantic.AfterValidator(zone_name)] | None = None
    days: Annotated[list[str], BeforeValidator(working_days)] | None = None
    hours: Annotated[list[str], BeforeValidator(working_hours)] | None = None
    holidays: Annotated[list[str], BeforeValidator(holiday_dates)] | None = None
    country: Annotated[str, pydantic.AfterValidator(country_code)] | None = None


class Flow(Section):
    blocking_link_types: Names | None = None
    blocked_statuses: Names = []
    discarded_resolutions: Names | None = None
    bots: Names | None = None
    restart_in_backlog: bool = False


class Config(Section):
    jira: Jira = Jira()
    confluence: Confluence = Confluence()
    mode: Mode = Mode()
    events: Events = Events()
    export: Export = Export()
    calendar: Calendar = Calendar()
    flow: Flow = Flow()
    fields: dict[str, str] = {}
    statuses: dict[str, Category] = {}
    groups: Annotated[dict[str, dict[str, str]], BeforeValidator(_groups)] = {}
    stale_days: float = Field(STALE_DAYS, gt=0)

    _file: Path | None = pydantic.PrivateAttr(None)
    _checksum: int | None = pydantic.PrivateAttr(None)

    def path_to(self, name: str) -> Path:
        """Resolve a path that the config names, which is relative to the config's folder."""
        folder = self._file.parent if self._file else Path()
        return folder / Path(name).expanduser()

    def mirror_settings(self) -> ConfiguredSettings:
        """Return those of the mirror's stored settings that this config states."""
        stated = self.model_dump(mode="json", exclude_unset=True)
        stated |= stated.get("jira", {})
        if self._checksum is not None:
            stated["config_checksum"] = self._checksum
        values = {name: stated[name] for name in Settings._fields if name in stated}
        return ConfiguredSettings(values, str(self._file.resolve()) if self._file else None)

    @pydantic.field_validator("statuses")
    @classmethod
    def _refuse_names(cls, statuses: dict[str, Category]) -> dict[str, Category]:
        for key in statuses:
            if not key.isdigit():
                raise ValueError(f'"{key}" is not a status id; `gadak status` lists the ids')
        return statuses


def config_path(path: str | None) -> Path:
    return Path(path).expanduser() if path else Path(mirror_file.default_config())


def load_config(path: str | None = None) -> Config:
    """Read the config. The default file is optional, but one that is named must exist."""
    file = config_path(path)
    if not path and not file.exists():
        return Config()
    checksum = mirror_file.config_checksum(file)  # first, so that no edit can slip in unnoticed
    try:
        config = Config.model_validate(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        message = f"{file} is not valid TOML: {error}."
        if "twice" in str(error):  # as after pasting the lines that a caveat suggests
            message += " Keep one heading for the section, and put all its lines under it."
        raise GadakError(message) from error
    except pydantic.ValidationError as error:
        raise GadakError(f"{file}: {first_fault(error)}") from error
    config._file, config._checksum = file, checksum
    return config


def first_fault(error: pydantic.ValidationError) -> str:
    """Say which setting is the first to be wrong, and why."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause

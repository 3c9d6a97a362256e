"""What to export: the flags and the settings together, checked before any work is done."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.key_lists import split_keys
from gadak.base.zones import read_zone
from gadak.config.file import Config, Export
from gadak.export.imhotep.definitions import Definition, load_definitions
from gadak.export.imhotep.window import Window, read_window


class Job(NamedTuple):
    settings: Export
    definitions: Sequence[Definition]
    window: Window
    datasets: dict[str, str]  # for `actions` and `issues`, if they are wanted


def plan(
    config: Config,
    start: str | None,
    end: str | None,
    timezone: str | None,
    projects: Sequence[str],
    only: str | None,
    now: datetime,
) -> Job:
    settings = config.export
    if projects:
        scope = {"projects": split_keys(projects), "exclude_projects": []}
        settings = settings.model_copy(update=scope)
    window = read_window(start, end, read_zone(timezone or settings.timezone), now)
    names = {"actions": settings.actions_dataset, "issues": settings.issues_dataset}
    tables = [only] if only else list(names) if settings.snapshot else ["actions"]
    if len(tables) > 1 and names["actions"].lower() == names["issues"].lower():
        raise GadakError(
            f"Both datasets are named {names['actions']}. Give each a name of its own."
        )
    file = settings.custom_fields
    definitions = load_definitions(config.path_to(file)) if file else []
    return Job(settings, definitions, window, {table: names[table] for table in tables})

"""What to export: the flags and the settings together, checked before any work is done."""

from collections.abc import Sequence
from typing import NamedTuple

from gadak.base.errors import GadakError
from gadak.base.key_lists import split_keys
from gadak.config.file import Config, Export
from gadak.export.imhotep.definitions import Definition, load_definitions
from gadak.export.imhotep.window import Window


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

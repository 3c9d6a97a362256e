"""Following a config that was edited after the last sync, import or rederive.

Reading never changes the mirror. A setting that no stored row depends on takes effect in the
reader, and any other gets a warning. Every reading command runs this, so it imports next to
nothing until a checksum shows that there is an edit.
"""

from __future__ import annotations

import os

from gadak.base import mirror_file
from gadak.base.errors import GadakError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gadak.model.settings import Settings
    from gadak.query.reader import Reader

_APPLY_AT_ONCE = ("groups", "me")
_LAST_CONFIG = "SELECT config_file, value FROM main.settings WHERE name = 'config_checksum'"


def follow_config(db: Reader) -> None:
    """Compare the mirror with the config that it was last derived with, or else the default one."""
    file, applied = db.execute(_LAST_CONFIG).fetchone() or (None, None)
    if not (file and os.path.isfile(file)):
        file = mirror_file.default_config()
    checksum = mirror_file.config_checksum(file)
    if checksum is not None and str(checksum) != applied:
        _apply_edits(db, file)


def _apply_edits(db: Reader, file: str) -> None:
    from gadak.config.file import load_config
    from gadak.model.settings import ConfiguredSettings
    from gadak.store.settings import settings_in_force

    try:
        edited = settings_in_force(db, load_config(file).mirror_settings())
    except GadakError as error:
        db.warn(f"The config has a fault, so the mirror's stored settings apply. {error}")
        return
    db.edited_settings = {name: getattr(edited, name) or None for name in _APPLY_AT_ONCE}
    old, new = _comparable(settings_in_force(db, ConfiguredSettings())), _comparable(edited)
    if waiting := [name for name in new if new[name] != old[name]]:
        is_default = os.path.realpath(file) == os.path.realpath(mirror_file.default_config())
        command = "gadak rederive" if is_default else f"gadak rederive --config {file}"
        db.warn(
            f"The config has changes that are not yet in force ({', '.join(waiting)}), so answers"
            f" follow the earlier settings. `{command}` applies them, as does the next sync."
        )


def _comparable(settings: Settings) -> dict[str, object]:
    """Return the settings that rows depend on, so that a stated default equals an omitted one."""
    from gadak.model.settings import CalendarSettings, FlowSettings

    values = {
        "[fields]": settings.fields,
        "[statuses]": settings.statuses,
        "body_fields": settings.body_fields,
        "clone_link_types": settings.clone_link_types,
        **CalendarSettings(**settings.calendar)._asdict(),
        **FlowSettings(**settings.flow)._asdict(),
    }
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}

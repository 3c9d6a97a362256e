"""Checking that the mirror holds what an export asks for.

A mirror that lacks it would give files that look like those of a quiet day.
"""

import sqlite3
from collections.abc import Iterator

from gadak.base.errors import GadakError
from gadak.base.wording import did_you_mean
from gadak.config.file import Export
from gadak.export.imhotep.custom import is_epic_link
from gadak.export.imhotep.job import Job
from gadak.model.catalog import Catalog
from gadak.query.active_issues import project_has_issues
from gadak.query.caveats import caveat_lines
from gadak.query.freshness import synced_up_to

# What the files are made from, in the terms that caveats use. They hold status names and no
# categories, so a doubt about a category does not bear on them.
_TABLES_READ = "changelog comments links"


def find_warnings(db: sqlite3.Connection, catalog: Catalog, job: Job) -> Iterator[str]:
    """Yield a line for each thing that the files will lack. An unknown project is an error."""
    yield from _project_warnings(db, catalog, job.settings)
    if job.settings.groups and all(user.groups is None for user in catalog.users.values()):
        yield (
            "The mirror has no groups, so their columns are empty. Sync with --props, or with"
            " groups = true under [export]."
        )
    for definition in job.definitions:
        is_listed = any(field_id in catalog.fields for field_id in definition.field_ids)
        if not (is_listed or is_epic_link(definition, catalog)):
            ids = " or ".join(definition.field_ids)
            yield f'The site lists no field {ids} ("{definition.name}").'
    yield from caveat_lines(db, _TABLES_READ)
    synced = synced_up_to(db)
    if not synced:
        yield "No sync of Jira has finished, so the files lack rows. Run `gadak sync`."
    elif synced < job.window.stamp(job.window.end):
        yield f"The window ends after the last sync ({synced}), so later actions are missing."


def _project_warnings(db: sqlite3.Connection, catalog: Catalog, settings: Export) -> Iterator[str]:
    known = [project.key for project in catalog.projects.values() if project.key]
    for key in settings.projects:
        if key not in known:
            advice = did_you_mean(key, known, "`gadak status` shows what is mirrored.")
            raise GadakError(f"The mirror knows no project {key}. {advice}")
        if not project_has_issues(db, key):
            yield f"The mirror has no issue of {key}. Is that project in the scope of the sync?"
    for key in settings.exclude_projects:
        if key not in known:
            yield f"The mirror knows no project {key} to exclude."

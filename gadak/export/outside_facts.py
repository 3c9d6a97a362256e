"""Recording in an exported mirror what its figures need to know of the rest of the original.

Neither the other issues nor the export's JQL go along. That JQL can name what was to stay secret.
"""

import sqlite3
from collections.abc import Callable, Mapping, Sequence

from gadak.export.sharing.masking import Masks
from gadak.metrics.dimensions import initiative_history
from gadak.metrics.exported import INITIATIVE, UNMATCHED
from gadak.model.caveats import CAVEAT_KINDS
from gadak.model.issue_keys import project_of
from gadak.query.matches import jql_context
from gadak.query.reader import Reader
from gadak.store.caveats import set_source_caveat
from gadak.store.database import column

_FORMER_MATCHES = "export_lacks_former_matches"
# An export of an export may have a row from the same time already.
_ADD_ROW = """
    INSERT INTO field_values (item_id, field, valid_from, valid_to, value, known, is_json)
    VALUES (?, ?, ?, ?, ?, 1, 0)
    ON CONFLICT DO UPDATE SET valid_to = max(valid_to, excluded.valid_to)
"""

# For each issue that ever came into a selection or left it, the times at which it did so.
Moves = Mapping[str, Sequence[str]]


def write_initiatives(new: sqlite3.Connection, original: Reader, masks: Masks | None) -> None:
    """Record each issue's initiative over time. `original` must show the whole mirror.

    With `masks`, an initiative keeps its key only in an exported project, as an epic does.
    """
    issues = set(column(new, "SELECT item_id FROM issue_rows"))
    projects = set(column(new, "SELECT DISTINCT project_key FROM issue_rows"))
    history = original.execute(initiative_history(jql_context(original)))
    spans = [span for span in history if span[0] in issues]
    with_initiative = {item_id for item_id, _, _, key in spans if key}

    def shown(key: str | None) -> str | None:
        return masks.outside(key) if masks and key and project_of(key) not in projects else key

    new.execute("DELETE FROM field_values WHERE field = ?", [INITIATIVE])
    rows = (
        (item_id, INITIATIVE, since, until, shown(key))
        for item_id, since, until, key in spans
        if item_id in with_initiative
    )
    new.executemany(_ADD_ROW, rows)


def write_matching(
    new: sqlite3.Connection, moves: Moves | None, warn: Callable[[str], None]
) -> None:
    """Record when the exported issues did not match. `moves` is None if that cannot be told.

    Unless that gives the original's past under the lens, the new mirror gets a caveat.
    """
    created = dict(new.execute("SELECT item_id, created_at FROM issue_rows"))
    for item_id, instants in (moves or {}).items():
        if item_id not in created:
            continue
        # It starts outside. A move at its creation makes that first span empty.
        ends = [created[item_id], *instants]
        spans = zip(ends[::2], ends[1::2], strict=False)
        rows = [(item_id, UNMATCHED, since, until, None) for since, until in spans if since < until]
        new.executemany(_ADD_ROW, rows)
    if moves is not None and moves.keys() <= created.keys():
        return
    set_source_caveat(new, "jira", _FORMER_MATCHES)
    row = [_FORMER_MATCHES, None, *CAVEAT_KINDS[_FORMER_MATCHES]]
    new.execute("REPLACE INTO caveat_summary VALUES (?, ?, ?, ?, ?)", row)
    warn(CAVEAT_KINDS[_FORMER_MATCHES].effect)

"""What an exported mirror records for metrics, since it rests on issues that stayed behind.

These are rows of `field_values` under names that no field can have, so no view shows them.
"""

from gadak.base import times
from gadak.base.mirror_file import EXPORTED_SITE
from gadak.jql.context import TRUE, Context

# The initiative over time. Its epic, which tells that, need not have been exported.
INITIATIVE = "export:initiative"
# The times in which the issue did not yet match the export's JQL, filter or board.
UNMATCHED = "export:unmatched"


def is_exported(context: Context) -> bool:
    return bool(context.rows("SELECT 1 FROM main.sync_state WHERE site = ?", EXPORTED_SITE))


def matches_export(context: Context) -> str:
    """Return the condition that the issue `i` matches what the mirror was exported for."""
    query = "SELECT 1 FROM main.field_values WHERE field = ? LIMIT 1"
    if not (is_exported(context) and context.rows(query, UNMATCHED)):
        return TRUE
    now = context.bind(times.stamp(context.now))
    return f"""NOT EXISTS (SELECT 1 FROM main.field_values
        WHERE item_id = i.item_id AND field = '{UNMATCHED}'
            AND valid_from <= {now} AND valid_to > {now})"""

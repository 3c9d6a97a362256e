"""The registry of item kinds: for each kind, its source and the tables that hold it.

Search, the lenses, `schema`, `issue`, `status`, `sync --forget` and repair all read it. Every
search imports this module, so it imports nothing itself.
"""


class ItemKind:
    """One value of `items.kind`."""

    def __init__(
        self,
        name: str,
        source_id: str,
        tables: tuple[str, ...],
        *,
        tables_by_issue_key: tuple[str, ...] = (),
        lasting_tables: tuple[str, ...] = (),
        details: str | None = None,
        remains: str | None = None,
        is_synced: bool = True,
    ) -> None:
        self.name = name
        self.source_id = source_id
        # Its tables and views. The first has a row whenever the source is in use.
        self.tables = (*tables, *tables_by_issue_key, *lasting_tables)
        # Those of them whose rows are each about one issue, so that JQL can narrow them.
        self.tables_by_issue_key = tables_by_issue_key
        # Those of them whose rows outlive their item, because no site can send them again.
        self.lasting_tables = lasting_tables
        # The columns of the first table that `gadak issue` shows.
        self.details = details
        # What the first table tells of a lost row of `items`: key, author, created and updated.
        self.remains = remains or f"substr(item_id, {len(source_id) + 2}), NULL, '', ''"
        self.is_synced = is_synced  # whether a sync can fetch its items again


# Any kind of item can have rows in these, by its `item_id`.
SHARED_TABLES = (
    *("comments", "item_refs", "mentions", "item_bigrams", "archived_items", "held_items"),
)

ISSUE = ItemKind(
    "issue",
    "jira",
    (
        *("issues", "issues_full", "standard_issues", "issue_rows", "issue_payloads", "issue_keys"),
        *("changelog", "links", "worklogs", "attachments", "activity", "issue_caveats"),
        *("field_history", "field_values", "derived_history", "link_history", "epic_history"),
        *("status_spans", "issue_flow", "blocked_spans", "blocked_history", "slas", "sla_cycles"),
        *("ancestors", "parent_links", "sprint_issues", "sprint_history", "sprint_work"),
        "catalog_gaps",
    ),
    remains="key, reporter, created_at, updated_at",
)

ITEM_KINDS = [
    ISSUE,
    ItemKind(
        "page",
        "confluence",
        ("pages", "page_names"),
        details="space_key AS space, parent_id AS parent, version, status",
    ),
    ItemKind(
        "dashboard",
        "mode",
        ("dashboards", "dashboard_queries", "dashboard_charts"),
        lasting_tables=("dashboard_snapshots",),
        details="""group_name AS space, iif(archived, 'archived', NULL) AS status,
            views, views_30d, last_run_at, last_run_state""",
        remains="substr(item_id, 6), owner, '', ''",
    ),
    ItemKind(
        "aggregate",
        "eiffel",
        (
            *("events", "event_links", "event_claims", "event_waits", "event_state"),
            *("aggregates", "aggregate_terms", "artifacts"),
        ),
        tables_by_issue_key=("issue_claims", "issue_artifacts"),
        is_synced=False,
    ),
]


def kind_named(name: str) -> ItemKind | None:
    return next((kind for kind in ITEM_KINDS if kind.name == name), None)


def kind_names() -> str:
    """List the kinds in words, for help and errors."""
    *others, last = (kind.name for kind in ITEM_KINDS)
    return f"{', '.join(others)} or {last}"


def lasting_tables() -> list[str]:
    return [table for kind in ITEM_KINDS for table in kind.lasting_tables]

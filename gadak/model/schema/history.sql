-- Each field's value over time, from creation on, without gap or overlap.
CREATE TABLE field_history (
    item_id    TEXT NOT NULL REFERENCES items (id), -- the issue
    field      TEXT NOT NULL, -- `status`, `assignee`, `reporter`, `priority`, `issue_type`, `resolution`, `key`, `project_key`, `summary`, `labels`, `components`, `fix_versions`, `affects_versions`, `sprint_name`, `story_points`, `duedate` or `parent_key`
    valid_from TEXT NOT NULL, -- when the value began to hold
    valid_to   TEXT,          -- when it stopped; NULL while it holds
    value      TEXT,          -- under today's name where the id is known; a list is a JSON array; NULL if unset
    value_id   TEXT,          -- its id, or a JSON array of ids; NULL if it has none
    PRIMARY KEY (item_id, field, valid_from)
) WITHOUT ROWID;
CREATE INDEX field_history_by_key ON field_history (value, valid_to) WHERE field = 'key';
CREATE INDEX field_history_by_parent ON field_history (value)
    WHERE field = 'parent_key' AND value IS NOT NULL;

-- The derived fields over time, which `--as-of` and `issue_flow` select from.
CREATE TABLE derived_history (
    item_id             TEXT NOT NULL,    -- the issue
    valid_from          TEXT NOT NULL,    -- when these values began to hold
    valid_to            TEXT,             -- when one of them changed; NULL while they hold
    status_changed_at   TEXT,             -- as in `issues`
    assignee_changed_at TEXT,             -- as in `issues`
    resolved_at         TEXT,             -- as in `issues`
    reopen_count        INTEGER NOT NULL, -- as in `issues`
    reopened_at         TEXT,             -- as in `issues`
    reopen_reason       TEXT NOT NULL,    -- as in `issues`
    cloned_from         TEXT NOT NULL,    -- as in `issues`
    started_at          TEXT,             -- as in `issue_flow`
    finished_at         TEXT,             -- as in `issue_flow`
    PRIMARY KEY (item_id, valid_from)
) WITHOUT ROWID;

-- Internal: issues whose derived fields wait to be computed again. Empty after a finished sync.
CREATE TABLE outdated_issues (
    item_id TEXT PRIMARY KEY -- the issue
) WITHOUT ROWID;

-- Internal: ids in an issue's history that no catalog knows yet.
CREATE TABLE catalog_gaps (
    item_id TEXT NOT NULL, -- the issue to derive again once the id is known
    catalog TEXT NOT NULL, -- a table, such as `statuses`
    id      TEXT NOT NULL, -- the unknown id
    PRIMARY KEY (item_id, catalog, id)
) WITHOUT ROWID;
CREATE INDEX catalog_gaps_by_id ON catalog_gaps (catalog, id);

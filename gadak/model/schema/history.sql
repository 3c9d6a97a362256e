-- Each field's value over time, from creation on, without gap or overlap.
CREATE VIEW field_history AS
SELECT
    i.item_id AS item_id, -- the issue
    f.field AS field,     -- $history_columns, or a custom field's alias
    CAST(coalesce(v.valid_from, i.created_at) AS TEXT) AS valid_from, -- when the value began to hold
    v.valid_to AS valid_to, -- when it stopped; NULL while it holds
    CAST(CASE WHEN v.field IS NOT NULL THEN v.value ELSE CASE f.field
        $present_values
        ELSE (i.custom ->> ('$."' || f.alias || '"'))
    END END AS TEXT) AS value, -- under today's name where the id is known; a list is a JSON array; NULL if unset
    CAST(CASE WHEN v.field IS NOT NULL THEN v.value_id ELSE CASE f.field
        $present_ids
    END END AS TEXT) AS value_id, -- its id, or a JSON array of ids; NULL if it has none
    CAST(coalesce(v.known, 1) AS INTEGER) AS known -- 0 if the value of that time cannot be known; it is NULL then
/* A UNION of the changed and the unchanged would be read whole by every correlated subquery. */
FROM issue_rows i
JOIN history_fields f ON true
LEFT JOIN field_values v ON v.item_id = i.item_id AND v.field = f.field
WHERE f.alias IS NULL OR v.field IS NOT NULL
    OR (f.logged AND (i.custom ->> ('$."' || f.alias || '"')) IS NOT NULL);

-- Each link's life. A link has a row at each end that is in the mirror.
CREATE TABLE link_history (
    item_id    TEXT NOT NULL REFERENCES items (id), -- this end
    type_id    TEXT,          -- id in `link_types`; NULL if no type of today has the changelog's words
    type       TEXT,          -- the type's name, such as `Blocks`
    direction  TEXT,          -- as in `links`; NULL if the type is not known
    target_key TEXT NOT NULL, -- the other end, under today's key if it is in the mirror
    valid_from TEXT NOT NULL, -- when the link was made; the issue's creation if that is not logged
    valid_to   TEXT,          -- when it was removed; NULL while it lasts
    link_id    TEXT           -- its id in `links`; NULL once it is removed
);
CREATE INDEX link_history_by_item ON link_history (item_id);
CREATE INDEX link_history_by_target ON link_history (target_key);

-- Internal: the rows of `field_history`, except for a field whose whole history is the one value in `issues`.
CREATE TABLE field_values (
    item_id    TEXT NOT NULL,    -- the issue
    field      TEXT NOT NULL,    -- as in `field_history`
    valid_from TEXT NOT NULL,    -- as in `field_history`
    valid_to   TEXT,             -- as in `field_history`
    value      TEXT,             -- as in `field_history`
    value_id   TEXT,             -- as in `field_history`
    known      INTEGER NOT NULL, -- as in `field_history`
    is_json    INTEGER NOT NULL, -- 1 if `value` spells a number or a list, and 0 if it is text
    PRIMARY KEY (item_id, field, valid_from)
) WITHOUT ROWID;
CREATE INDEX field_values_by_key ON field_values (value, valid_to) WHERE field = 'key';
CREATE INDEX field_values_by_parent ON field_values (value)
    WHERE field = 'parent_key' AND value IS NOT NULL;

-- Internal: the built-in fields with a history, and the custom fields that some issue has used.
CREATE TABLE history_fields (
    field   TEXT PRIMARY KEY,     -- as in `field_history`
    jira_id TEXT NOT NULL,        -- as in `changelog.field`, or the id of a custom field
    alias   TEXT UNIQUE,          -- its name in `issues.custom`; NULL for a built-in field
    catalog TEXT,                 -- the table that lists its ids; `issue_keys` if its value is another issue's key
    logged  INTEGER NOT NULL      -- 0 if it can change without a changelog entry, as Rank does
) WITHOUT ROWID;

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

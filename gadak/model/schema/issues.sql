-- Internal: the columns of `issues`, less `raw`. A scan is several times faster without that.
CREATE TABLE issue_rows (
    item_id             TEXT PRIMARY KEY REFERENCES items (id), -- the issue's identity
    key                 TEXT NOT NULL,    -- today's key; `issue_keys` has the earlier ones
    project_key         TEXT NOT NULL,    -- today's project
    issue_type          TEXT,             -- display name; filter on the id or the level
    issue_type_id       TEXT,             -- id in `issue_types`
    hierarchy_level     INTEGER NOT NULL, -- -1 sub-task, 0 standard, 1 epic, 2 and up above epics
    status              TEXT,             -- display name; filter on the category or the id
    status_id           TEXT,             -- id in `statuses`
    status_category     TEXT,             -- `new`, `inprogress` or `done`; `unknown` if the site gives none
    priority            TEXT,             -- display name; filter on `priority_rank`
    priority_id         TEXT,             -- id in `priorities`
    priority_rank       INTEGER NOT NULL, -- 1 is the most urgent; 0 if unset or not listed
    resolution          TEXT,             -- display name; NULL if unresolved
    resolution_id       TEXT,             -- id in `resolutions`
    assignee            TEXT,             -- display name; NULL if unassigned
    assignee_id         TEXT,             -- id in `users`
    reporter            TEXT,             -- display name
    reporter_id         TEXT,             -- id in `users`
    parent_key          TEXT,             -- the parent; on Data Center also the Epic Link
    parent_type_id      TEXT,             -- the parent's type when last fetched; NULL for an Epic Link
    epic_key            TEXT,             -- the parent or grandparent that is an epic
    epic_name           TEXT,             -- the Epic Name field, which only epics have
    labels              TEXT NOT NULL,    -- JSON array
    components          TEXT NOT NULL,    -- JSON array of names
    fix_versions        TEXT NOT NULL,    -- JSON array of names
    fix_version_ids     TEXT NOT NULL,    -- JSON array of ids in `versions`
    affects_versions    TEXT NOT NULL,    -- JSON array of names
    duedate             TEXT,             -- a day, as in `2026-08-04`
    story_points        REAL,             -- NULL if not estimated
    sprint_id           TEXT,             -- its active sprint, else its future one, else its latest closed
    sprint_name         TEXT,             -- that sprint's name
    sprint_state        TEXT,             -- `active`, `future` or `closed`
    created_at          TEXT NOT NULL,    -- when it was created
    settled_at          TEXT,             -- Internal: since when `field_history` and `derived_history` show no change
    updated_at          TEXT NOT NULL,    -- Jira's `updated`
    status_changed_at   TEXT,             -- the last status change; NULL if none
    assignee_changed_at TEXT,             -- the last assignee change; NULL if none
    resolved_at         TEXT,             -- the last move into a done status; NULL unless done now
    reopen_count        INTEGER NOT NULL, -- moves from a done status to one that is not done
    reopened_at         TEXT,             -- the last such move
    reopen_reason       TEXT NOT NULL,    -- a guess: the first comment from `reopened_at` on; else empty
    comment_count       INTEGER NOT NULL, -- its rows in `comments`
    cloned_from         TEXT NOT NULL,    -- key of the issue that this one clones; else empty
    custom              TEXT NOT NULL,    -- JSON object of custom fields by alias: `custom ->> 'severity'`
    resolution_date     TEXT,             -- Jira's own Resolved date: when the resolution was set
    original_estimate   INTEGER,          -- in seconds; NULL if not estimated
    remaining_estimate  INTEGER,          -- in seconds; NULL if not estimated
    time_spent          INTEGER,          -- in seconds, without its sub-tasks; NULL if no work is logged
    environment         TEXT,             -- the Environment field as plain text
    votes               INTEGER,          -- how many voted for it; NULL if the site does not say
    watchers            INTEGER,          -- how many watch it; NULL if the site does not say
    flagged             INTEGER NOT NULL DEFAULT 0, -- 1 if it is flagged as an impediment
    project_id          TEXT,             -- id in `projects`
    security_level      TEXT              -- name of the level that limits who may see it; NULL if it has none
);
CREATE INDEX issues_by_key ON issue_rows (key);
CREATE INDEX issues_by_parent ON issue_rows (parent_key, parent_type_id, issue_type_id)
    WHERE parent_key IS NOT NULL;
CREATE INDEX issues_by_epic ON issue_rows (epic_key) WHERE epic_key IS NOT NULL;
/* Most filters ask for open or recent issues, which are a small part of an old site. */
CREATE INDEX issues_by_status ON issue_rows (status_id, project_key);
CREATE INDEX issues_by_update ON issue_rows (updated_at);
CREATE INDEX issues_unresolved ON issue_rows (project_key) WHERE resolution_id IS NULL;
CREATE INDEX issues_unfinished ON issue_rows (project_key) WHERE status_category != 'done';
CREATE INDEX issues_with_epic_name ON issue_rows (issue_type_id) WHERE epic_name IS NOT NULL;

-- Internal: `issues.raw`, kept apart from the columns that queries scan.
CREATE TABLE issue_payloads (
    item_id TEXT PRIMARY KEY REFERENCES items (id), -- the issue
    raw     TEXT NOT NULL                           -- its JSON
);

-- One row per Jira issue, as it is now.
CREATE VIEW issues AS
SELECT $columns_before_raw,
    (SELECT p.raw FROM issue_payloads p WHERE p.item_id = i.item_id) AS raw, -- Jira's JSON, less nulls, API links and the lists that have tables
    $columns_after_raw
FROM issue_rows i;

-- Every column of `issues`, and these. Start here.
CREATE VIEW issues_full AS
SELECT $columns_before_raw, raw,
    (SELECT title FROM items WHERE id = item_id) AS summary,              -- the one-line title
    (SELECT body_text FROM items WHERE id = item_id) AS description_text, -- the description as plain text, then any `body_fields`
    (SELECT url FROM items WHERE id = item_id) AS url,                    -- where to open it in a browser
    substr(cloned_from, 1, instr(cloned_from, '-') - 1) AS source_project, -- the project in `cloned_from`
    $columns_after_raw
/* With a join here, SQLite would copy the whole view for every LEFT JOIN to it. */
FROM issues;

-- The rows of `issues_full` that figures count: no sub-tasks, and no epics or anything above them.
CREATE VIEW standard_issues AS
SELECT * FROM issues_full WHERE hierarchy_level = $standard_level;

-- Jira's history as it was recorded: one row per changed field, with the names of the time.
CREATE TABLE changelog (
    item_id    TEXT NOT NULL REFERENCES items (id), -- the issue
    id         TEXT NOT NULL,    -- `entry_id:position`
    entry_id   TEXT NOT NULL,    -- shared by the changes that were saved together
    position   INTEGER NOT NULL, -- place in that entry, from 0
    at         TEXT NOT NULL,    -- when
    author     TEXT,             -- display name; NULL if Jira names nobody
    author_id  TEXT,             -- id in `users`
    field      TEXT NOT NULL,    -- in any language: an id in `fields` (`status`, `fixVersions`, `customfield_10200`), or `key`, `parent`, `sprint`, `story_points`
    field_id   TEXT,             -- as sent; only Cloud sends it
    field_name TEXT NOT NULL,    -- as sent, perhaps translated
    field_type TEXT,             -- `jira` or `custom`
    from_id    TEXT,             -- id of the old value
    from_value TEXT,             -- text of the old value
    to_id      TEXT,             -- id of the new value
    to_value   TEXT,             -- text of the new value
    PRIMARY KEY (item_id, id)
) WITHOUT ROWID;

-- Links between issues. A link has a row at each end that is in the mirror.
CREATE TABLE links (
    item_id    TEXT NOT NULL REFERENCES items (id), -- this end
    id         TEXT NOT NULL, -- Jira's id of the link
    type       TEXT,          -- the type's name, such as `Blocks`
    type_id    TEXT NOT NULL, -- id in `link_types`
    direction  TEXT NOT NULL, -- `outward` (this issue blocks the target) or `inward` (is blocked by it)
    target_key TEXT NOT NULL, -- the other end, which need not be in the mirror
    fetched_key TEXT,         -- the other end's key when this issue was fetched, if it has moved since
    PRIMARY KEY (item_id, id, direction)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target_key);

-- Logged work.
CREATE TABLE worklogs (
    item_id    TEXT NOT NULL REFERENCES items (id), -- the issue
    id         TEXT NOT NULL,    -- Jira's id
    author     TEXT,             -- display name
    author_id  TEXT,             -- id in `users`
    started_at TEXT NOT NULL,    -- when the work began, as its author said
    seconds    INTEGER NOT NULL, -- how long it took
    visibility_type  TEXT,       -- `role` or `group` if restricted, NULL if not; `unknown` if a CSV file or an earlier release left that out
    visibility_value TEXT,       -- which role or group
    PRIMARY KEY (item_id, id)
) WITHOUT ROWID;
/* Every sync looks for these, and nearly always finds none. */
CREATE INDEX worklogs_of_unknown_visibility ON worklogs (item_id) WHERE visibility_type = 'unknown';

-- What is attached to issues. The files themselves stay in Jira.
CREATE TABLE attachments (
    item_id    TEXT NOT NULL REFERENCES items (id), -- the issue
    id         TEXT NOT NULL, -- Jira's id
    author     TEXT,          -- display name
    author_id  TEXT,          -- id in `users`
    created_at TEXT,          -- when it was attached
    filename   TEXT,          -- the file's name
    mime_type  TEXT,          -- such as `image/png`
    size       INTEGER,       -- in bytes
    url        TEXT,          -- where to download it
    PRIMARY KEY (item_id, id)
) WITHOUT ROWID;

-- Every key that an issue has had, today's included.
CREATE TABLE issue_keys (
    key     TEXT PRIMARY KEY,                   -- such as `NMB-12`
    item_id TEXT NOT NULL REFERENCES items (id) -- the issue
) WITHOUT ROWID;
CREATE INDEX issue_keys_by_item ON issue_keys (item_id);

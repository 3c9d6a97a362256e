-- The spine: one row for anything that can be searched.
CREATE TABLE items (
    rowid       INTEGER PRIMARY KEY,  -- joins `items_fts`; declared, so VACUUM keeps it
    id          TEXT NOT NULL UNIQUE, -- source and id, as in `jira:10001`; `item_id` elsewhere
    source_id   TEXT NOT NULL,        -- the source that wrote the row, such as `jira`
    kind        TEXT NOT NULL,        -- `issue`, `page`, `dashboard` or `aggregate`
    external_id TEXT NOT NULL,        -- the id at the source; it never changes
    key         TEXT NOT NULL,        -- the name that people use, such as `NMB-12`; it can change
    title       TEXT NOT NULL,        -- an issue's summary, or a page's title
    author      TEXT,                 -- display name; an issue's creator, else its reporter
    author_id   TEXT,                 -- the author's id in `users`
    url         TEXT,                 -- where to open it in a browser
    created_at  TEXT NOT NULL,        -- when it was created
    updated_at  TEXT NOT NULL,        -- when the source says it last changed
    synced_at   TEXT NOT NULL,        -- when it was last fetched
    revision    TEXT NOT NULL,        -- what a sync compares to see that it changed
    body_text   TEXT NOT NULL,        -- the description as plain text, then any `body_fields`
    link_urls   TEXT NOT NULL         -- JSON array: link targets that `body_text` does not show
);
CREATE INDEX items_by_source ON items (source_id);
CREATE INDEX items_by_key ON items (key);

-- One row a Jira issue, as it is now.
CREATE TABLE issues (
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
    raw                 TEXT NOT NULL     -- Jira's JSON, less nulls, API links and the lists that have tables
);
CREATE INDEX issues_by_key ON issues (key);
CREATE INDEX issues_by_parent ON issues (parent_key, parent_type_id, issue_type_id)
    WHERE parent_key IS NOT NULL;
CREATE INDEX issues_by_epic ON issues (epic_key) WHERE epic_key IS NOT NULL;
CREATE INDEX issues_with_epic_name ON issues (issue_type_id) WHERE epic_name IS NOT NULL;

-- Every column of `issues`, and these. Start here.
CREATE VIEW issues_full AS
SELECT issues.*,
    (SELECT title FROM items WHERE id = item_id) AS summary,              -- the one-line title
    (SELECT body_text FROM items WHERE id = item_id) AS description_text, -- the description as plain text, then any `body_fields`
    (SELECT url FROM items WHERE id = item_id) AS url,                    -- where to open it in a browser
    substr(cloned_from, 1, instr(cloned_from, '-') - 1) AS source_project -- the project in `cloned_from`
/* With a join here, SQLite would copy the whole view for every LEFT JOIN to it. */
FROM issues;

-- Every comment that the account may see.
CREATE TABLE comments (
    item_id          TEXT NOT NULL REFERENCES items (id), -- what it comments on
    id               TEXT NOT NULL, -- the id at the source
    author           TEXT,          -- display name; NULL if anonymous
    author_id        TEXT,          -- id in `users`
    created_at       TEXT NOT NULL, -- when it was written
    updated_at       TEXT NOT NULL, -- when it was last edited
    visibility_type  TEXT,          -- `role` or `group` if restricted; else NULL
    visibility_value TEXT,          -- which role or group
    jsd_public       INTEGER,       -- 0 for an internal service-desk note; NULL if the site does not say
    body_text        TEXT NOT NULL, -- plain text
    link_urls        TEXT NOT NULL, -- JSON array: link targets that `body_text` does not show
    PRIMARY KEY (item_id, id)
);

-- Jira's history as it was recorded: one row a changed field, with the names of the time.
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
    PRIMARY KEY (item_id, id, direction)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target_key);

-- What an item's body and comments refer to. Join `items` on kind and key.
CREATE TABLE item_refs (
    item_id     TEXT NOT NULL REFERENCES items (id), -- the item that refers
    target_kind TEXT NOT NULL, -- an `items.kind`
    target_key  TEXT NOT NULL, -- today's key of the target, which need not be in the mirror
    via         TEXT NOT NULL, -- `url` for a link, `text` for a bare key
    PRIMARY KEY (item_id, target_kind, target_key)
) WITHOUT ROWID;
CREATE INDEX item_refs_by_target ON item_refs (target_key);

-- Logged work.
CREATE TABLE worklogs (
    item_id    TEXT NOT NULL REFERENCES items (id), -- the issue
    id         TEXT NOT NULL,    -- Jira's id
    author     TEXT,             -- display name
    author_id  TEXT,             -- id in `users`
    started_at TEXT NOT NULL,    -- when the work began, as its author said
    seconds    INTEGER NOT NULL, -- how long it took
    PRIMARY KEY (item_id, id)
) WITHOUT ROWID;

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

-- Full-text index of `items`, by `rowid`: stemmed, and blind to case and accents.
CREATE VIRTUAL TABLE items_fts USING fts5 (
    title,        -- `items.title`
    body,         -- `items.body_text`
    comments,     -- all of the item's comments
    title_cjk,    -- the title's Chinese, Japanese and Korean text as pairs of characters
    body_cjk,     -- the same for the body
    comments_cjk, -- the same for the comments
    content = 'item_texts', content_rowid = 'rowid',
    tokenize = 'porter unicode61 remove_diacritics 2'
);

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

-- One row a stay in a status, the one that creation begins included.
CREATE VIEW status_spans AS
SELECT
    h.item_id AS item_id,       -- the issue
    i.key AS key,               -- its key
    h.value_id AS status_id,    -- id in `statuses`
    h.value AS status,          -- display name
    coalesce(s.category, 'unknown') AS status_category, -- as in `issues`
    h.valid_from AS entered_at, -- when the stay began
    h.valid_to AS left_at,      -- when it ended; NULL while it lasts
    max(0, round((julianday(coalesce(h.valid_to, 'now')) - julianday(h.valid_from)) * 86400, 3)) AS seconds -- its length; so far, if it lasts
FROM field_history h
LEFT JOIN issues i ON i.item_id = h.item_id
LEFT JOIN statuses s ON s.id = h.value_id
WHERE h.field = 'status';

-- How long each issue took, or has taken so far.
CREATE VIEW issue_flow AS
SELECT
    d.item_id AS item_id,         -- the issue
    i.key AS key,                 -- its key
    d.started_at AS started_at,   -- its first entry into an in-progress status
    d.finished_at AS finished_at, -- the start of its present unbroken stay in done
    julianday(d.finished_at) - julianday(d.started_at) AS cycle_days, -- from start to finish
    julianday(d.finished_at) - julianday(i.created_at) AS lead_days,  -- from creation to finish
    CASE WHEN d.finished_at IS NULL THEN julianday('now') - julianday(d.started_at) END AS age_days -- since the start; NULL unless started and unfinished
FROM derived_history d
LEFT JOIN issues i ON i.item_id = d.item_id
WHERE d.valid_to IS NULL;

-- One row for each sprint that an issue was ever in.
CREATE TABLE sprint_issues (
    item_id         TEXT NOT NULL REFERENCES items (id), -- the issue
    sprint_id       TEXT NOT NULL,    -- id in `sprints`
    joined_at       TEXT NOT NULL,    -- when it first joined
    left_at         TEXT,             -- when it was last taken out; NULL if it stayed
    committed       INTEGER NOT NULL, -- 1 if it was in when the sprint started
    added_later     INTEGER NOT NULL, -- 1 if it came in while the sprint ran
    finished        INTEGER NOT NULL, -- 1 if it was in and done at the close (or is now, in an active sprint)
    carried_over    INTEGER NOT NULL, -- 1 if it was in and not done at the close
    points_at_start REAL,             -- story points at the start, or on joining if that was later
    PRIMARY KEY (item_id, sprint_id)
) WITHOUT ROWID;
CREATE INDEX sprint_issues_by_sprint ON sprint_issues (sprint_id);

-- Every status that the site lists or has listed.
CREATE TABLE statuses (
    id            TEXT PRIMARY KEY, -- Jira's id
    name          TEXT,             -- display name
    position      INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    site_category TEXT,             -- the category that the site gave
    category      TEXT              -- the one in force, after `[statuses]` in the config; NULL if unknown
);

-- Priorities, the most urgent first.
CREATE TABLE priorities (
    id       TEXT PRIMARY KEY, -- Jira's id
    name     TEXT,             -- display name
    position INTEGER           -- place in the site's list, from 1; NULL if it is not listed
);

-- Issue types.
CREATE TABLE issue_types (
    id              TEXT PRIMARY KEY, -- Jira's id
    name            TEXT,             -- display name
    position        INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    site_level      INTEGER,          -- the level that the site gave; Data Center gives only -1
    hierarchy_level INTEGER           -- the one in force, as in `issues`
);

-- Resolutions.
CREATE TABLE resolutions (
    id       TEXT PRIMARY KEY, -- Jira's id
    name     TEXT,             -- display name
    position INTEGER           -- place in the site's list, from 1; NULL if it is not listed
);

-- Kinds of link.
CREATE TABLE link_types (
    id       TEXT PRIMARY KEY, -- Jira's id
    name     TEXT,             -- such as `Blocks`
    position INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    inward   TEXT,             -- such as `is blocked by`
    outward  TEXT              -- such as `blocks`
);

-- The site's fields.
CREATE TABLE fields (
    id       TEXT PRIMARY KEY, -- such as `status` or `customfield_10200`
    name     TEXT,             -- display name
    position INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    custom   INTEGER,          -- 1 for a custom field
    type     TEXT,             -- a custom field's plug-in type, else the kind of value
    alias    TEXT              -- its name in `issues.custom`; NULL if it is not there
);

-- The projects that the account sees, mirrored or not.
CREATE TABLE projects (
    id       TEXT PRIMARY KEY, -- Jira's id
    name     TEXT,             -- display name
    position INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    key      TEXT,             -- such as `NMB`
    category TEXT              -- name of the project's category
);

-- The people named in mirrored issues.
CREATE TABLE users (
    id     TEXT PRIMARY KEY, -- the account id on Cloud, the user key on Data Center
    name   TEXT,             -- display name
    login  TEXT,             -- the user name; NULL on Cloud, which has none
    groups TEXT              -- JSON array of names; NULL unless the config asks for groups
);

-- The components that mirrored issues have had.
CREATE TABLE components (
    id   TEXT PRIMARY KEY, -- Jira's id
    name TEXT              -- display name
);

-- The versions of mirrored projects.
CREATE TABLE versions (
    id           TEXT PRIMARY KEY, -- Jira's id
    name         TEXT,             -- such as `2.4.0`
    position     INTEGER,          -- place in its project's list, from 1; NULL if it is not listed
    project_key  TEXT,             -- its project
    released     INTEGER,          -- 1 once released
    archived     INTEGER,          -- 1 once archived
    start_date   TEXT,             -- a day
    release_date TEXT              -- a day: planned, or actual once released
);

-- Sprints.
CREATE TABLE sprints (
    id           TEXT PRIMARY KEY, -- Jira's id
    name         TEXT,             -- display name
    state        TEXT,             -- `future`, `active` or `closed`
    board_id     TEXT,             -- the board that it was made on
    goal         TEXT,             -- the sprint's goal
    start_at     TEXT,             -- when it started, or is planned to
    end_at       TEXT,             -- when it was planned to end
    completed_at TEXT              -- when it was closed
);

-- One row a Confluence page. Its title and text are in `items`, where `key` is the page's id.
CREATE TABLE pages (
    item_id   TEXT PRIMARY KEY REFERENCES items (id), -- the page
    space_key TEXT NOT NULL,    -- its space, such as `ENG`; a personal one starts with `~`
    parent_id TEXT,             -- `items.key` of the page above it; NULL at the top
    version   INTEGER NOT NULL, -- rises with each edit, but not with comments
    status    TEXT NOT NULL     -- `current` or `archived`
) WITHOUT ROWID;

-- One row a dashboard. Its name and searchable text are in `items`, where `key` is Mode's token.
CREATE TABLE dashboards (
    item_id         TEXT PRIMARY KEY REFERENCES items (id), -- the dashboard
    description     TEXT,    -- its own description
    group_id        TEXT,    -- the token of its space, which Mode also calls a collection
    group_name      TEXT,    -- that space's name
    group_url       TEXT,    -- where to open the space
    owner           TEXT,    -- its creator's display name; NULL if unknown
    owner_login     TEXT,    -- the creator's user name
    owner_email     TEXT,    -- the creator's e-mail
    owner_lost_at   TEXT,    -- since when the site has not told of the creator; NULL while it does
    archived        INTEGER, -- 1 once archived
    edited_at       TEXT,    -- its last edit
    last_run_at     TEXT,    -- when it last ran
    last_run_state  TEXT,    -- such as `succeeded`, `failed` or `enqueued`; NULL if unknown
    last_success_at TEXT,    -- when it last ran successfully
    views           INTEGER, -- in its whole life
    views_30d       INTEGER, -- in the 30 days up to the last sync; NULL until there are two snapshots
    covered_30d     INTEGER, -- the days that `views_30d` really covers: fewer at first, more after a gap
    views_60d       INTEGER, -- the same for 60 days
    covered_60d     INTEGER, -- the days that `views_60d` really covers
    views_90d       INTEGER, -- the same for 90 days
    covered_90d     INTEGER  -- the days that `views_90d` really covers
) WITHOUT ROWID;

-- The queries behind dashboards.
CREATE TABLE dashboard_queries (
    item_id TEXT NOT NULL REFERENCES items (id), -- the dashboard
    id      TEXT NOT NULL, -- Mode's token
    name    TEXT,          -- display name
    sql     TEXT,          -- as written, with its templating; not in the search index
    url     TEXT NOT NULL, -- where to open it in a browser
    PRIMARY KEY (item_id, id)
) WITHOUT ROWID;

-- The charts of those queries.
CREATE TABLE dashboard_charts (
    item_id  TEXT NOT NULL REFERENCES items (id), -- the dashboard
    query_id TEXT NOT NULL, -- id in `dashboard_queries`
    id       TEXT NOT NULL, -- Mode's token
    title    TEXT,          -- display name
    type     TEXT,          -- such as `line` or `table`
    PRIMARY KEY (item_id, query_id, id)
) WITHOUT ROWID;

-- Each dashboard's lifetime views on each day with a sync, for a year.
CREATE TABLE dashboard_snapshots (
    item_id TEXT NOT NULL REFERENCES items (id), -- the dashboard
    day     TEXT NOT NULL,    -- in UTC, by the site's clock
    views   INTEGER NOT NULL, -- the total at that day's last sync
    PRIMARY KEY (item_id, day)
) WITHOUT ROWID;

-- Every Eiffel event that was ingested, whether or not a rule uses it.
CREATE TABLE events (
    seq         INTEGER PRIMARY KEY,  -- rises in the order of arrival
    id          TEXT NOT NULL UNIQUE, -- `meta.id`
    type        TEXT NOT NULL,        -- `meta.type`, such as `EiffelArtifactCreatedEvent`
    at          TEXT NOT NULL,        -- `meta.time`
    received_at TEXT NOT NULL,        -- when it was ingested
    name        TEXT,                 -- an artifact's identity, a confidence level's name or a defined issue's key
    value       TEXT,                 -- a confidence level's value, or a link to a defined issue
    raw         TEXT NOT NULL         -- the event's JSON
);

-- Links between events. They point to what came before.
CREATE TABLE event_links (
    event_id TEXT NOT NULL, -- id in `events`
    type     TEXT NOT NULL, -- such as `COMPOSITION`
    target   TEXT NOT NULL, -- another event's id; it need not have arrived
    holds    TEXT,          -- `part` or `ancestor` if the event contains its target; else NULL
    PRIMARY KEY (event_id, type, target)
) WITHOUT ROWID;
CREATE INDEX event_links_by_target ON event_links (target, type, holds);

-- The objects that rules made of events. Each is also in `items`, where `key` is its id.
CREATE TABLE aggregates (
    id         TEXT PRIMARY KEY, -- the object's `_id`
    event_id   TEXT NOT NULL,    -- the event that began it
    updated_at TEXT NOT NULL,    -- the time of the latest event in it
    body       TEXT NOT NULL     -- the object's JSON
);
CREATE INDEX aggregates_by_event ON aggregates (event_id);

-- One row a build, from the events themselves.
CREATE VIEW artifacts AS
SELECT
    artifact_id AS artifact_id,             -- the id of its ArtifactCreated event
    identity AS identity,                   -- such as `pkg:maven/com.example/shop@1.1.0`
    built_at AS built_at,                   -- the time of that event
    confidence_levels AS confidence_levels, -- JSON object: the latest value of each name
    (SELECT min(value IS 'SUCCESS') FROM json_each(confidence_levels)) AS passed -- 1 if all of them are `SUCCESS`, else 0; NULL if it has none
FROM (
    SELECT a.id artifact_id, a.name identity, a.at built_at, (
        SELECT json_group_object(name, value) FROM (
            SELECT c.name, c.value, max(c.at || c.id)
            FROM event_links l CROSS JOIN events c ON c.id = l.event_id
            WHERE l.target = a.id AND l.type = 'SUBJECT'
              AND c.type = 'EiffelConfidenceLevelModifiedEvent' AND c.name IS NOT NULL
            GROUP BY c.name)) confidence_levels
    FROM events a WHERE a.type = 'EiffelArtifactCreatedEvent');

-- What events say of issues, in the old and the new form alike.
CREATE VIEW issue_claims AS
SELECT
    coalesce((SELECT i.key FROM issue_keys k CROSS JOIN items i ON i.id = k.item_id
              WHERE k.key = coalesce(c.issue_key, d.name)),
             c.issue_key, d.name) AS issue_key,   -- today's key; the issue need not be in the mirror
    coalesce(c.issue_key, d.name) AS written_key, -- the key in the event
    coalesce(c.url, d.value) AS url,              -- a link to the issue
    c.claim AS claim,                             -- `resolved`, `partial`, `removed` or `verified`
    c.subject_id AS subject_id,                   -- the change, or what the issue was verified in
    c.event_id AS event_id,                       -- the event that says so
    (SELECT at FROM events WHERE id = c.event_id) AS at -- its time
FROM event_claims c
LEFT JOIN events d ON d.id = c.definition_id AND d.type = 'EiffelIssueDefinedEvent'
WHERE coalesce(c.issue_key, d.name) IS NOT NULL;

-- Each issue with every build that contains it. It is worked out an issue at a time, so filter on `issue_key`.
CREATE VIEW issue_artifacts AS
SELECT
    claimed.issue_key AS issue_key,           -- today's key; the issue need not be in the mirror
    a.artifact_id AS artifact_id,             -- as in `artifacts`
    a.identity AS identity,                   -- as in `artifacts`
    a.built_at AS built_at,                   -- as in `artifacts`
    a.confidence_levels AS confidence_levels, -- as in `artifacts`
    a.passed AS passed,                       -- as in `artifacts`
    holder.value AS claim                     -- the latest in this build: `resolved`, `partial` or `verified`
/* Stored, these rows would grow with issues times builds. The walk is an argument of json_each
   because only there does a filter on the key come before it. */
FROM (SELECT issue_key, json_group_array(json_array(subject_id, claim, at || event_id)) claims
      FROM issue_claims GROUP BY issue_key) claimed
CROSS JOIN json_each((
    WITH RECURSIVE holding (id, claim, turn) AS (
        SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
        FROM json_each(claimed.claims)
        UNION
        SELECT l.event_id, claim, turn FROM holding CROSS JOIN event_links l ON l.target = holding.id
        WHERE l.holds IS NOT NULL)
    SELECT json_group_object(id, claim) FROM (SELECT id, claim, max(turn) FROM holding GROUP BY id)
    WHERE claim != 'removed')) holder
CROSS JOIN artifacts a ON a.artifact_id = holder.key;

-- One row a source: how far the mirror has come.
CREATE TABLE sync_state (
    source_id         TEXT PRIMARY KEY, -- such as `jira`
    site              TEXT NOT NULL,    -- the address that this mirror belongs to; only compared, never called
    scope             TEXT,             -- JSON: what is mirrored
    watermark         TEXT,             -- the site's clock when the last finished sync began
    first_sync_at     TEXT,             -- when the first sync finished
    last_sync_at      TEXT,             -- when the last sync finished
    last_full_sync_at TEXT,             -- the site's clock when everything was last compared
    sync_count        INTEGER NOT NULL DEFAULT 0, -- finished syncs
    unfinished        INTEGER NOT NULL DEFAULT 0, -- 1 while a sync runs, and after one that stopped early
    last_error        TEXT,             -- what went wrong in the last sync; NULL if nothing did
    rules             TEXT              -- digest of the settings that derived fields were computed with
);

-- The last 1,000 syncs.
CREATE TABLE sync_runs (
    id          INTEGER PRIMARY KEY, -- rises with each run
    source_id   TEXT NOT NULL,       -- such as `jira`
    started_at  TEXT NOT NULL,       -- when it began
    finished_at TEXT,                -- when it ended; NULL if it was killed or still runs
    fetched     INTEGER,             -- items written
    removed     INTEGER,             -- items removed
    error       TEXT                 -- NULL if it succeeded
);

-- Items that a sync removed. A row goes again if its item returns.
CREATE TABLE deleted_items (
    item_id    TEXT PRIMARY KEY, -- its former `items.id`
    source_id  TEXT NOT NULL,    -- such as `jira`
    key        TEXT NOT NULL,    -- its last key
    deleted_at TEXT NOT NULL,    -- when it was removed from the mirror
    reason     TEXT NOT NULL     -- `gone` (deleted, or hidden from the account) or `out_of_scope`
);

-- Internal: items that are still to be fetched, and the retry list.
CREATE TABLE fetch_queue (
    source_id   TEXT NOT NULL, -- such as `jira`
    external_id TEXT NOT NULL, -- the id at the source
    key         TEXT,          -- its key, if known
    forced      INTEGER NOT NULL DEFAULT 0, -- 1 if `--full` asked for it
    error       TEXT,          -- why it could not be read; NULL if it was not tried yet
    failed_at   TEXT,          -- when that last happened
    PRIMARY KEY (source_id, external_id)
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

-- Internal: `issues.epic_key` over time. Time without an epic has no row.
CREATE TABLE epic_history (
    item_id    TEXT NOT NULL, -- the issue
    valid_from TEXT NOT NULL, -- when it came under the epic
    valid_to   TEXT,          -- when it left; NULL while it is there
    epic_key   TEXT NOT NULL, -- today's key of the epic
    PRIMARY KEY (item_id, valid_from)
) WITHOUT ROWID;

-- Internal: whatever looks like a reference, as written. `item_refs` holds those that count.
CREATE TABLE mentions (
    item_id     TEXT NOT NULL, -- the item that refers
    target_kind TEXT NOT NULL, -- an `items.kind`
    target_key  TEXT NOT NULL, -- as written
    via         TEXT NOT NULL, -- `url` or `text`
    PRIMARY KEY (item_id, target_kind, target_key)
) WITHOUT ROWID;
CREATE INDEX mentions_by_target ON mentions (target_key);

-- Internal: what a link may call a page, other than its id.
CREATE TABLE page_names (
    item_id TEXT NOT NULL, -- the page
    name    TEXT NOT NULL, -- as in `mentions.target_key`
    PRIMARY KEY (item_id, name)
) WITHOUT ROWID;
CREATE INDEX page_names_by_name ON page_names (name);

-- Internal: the `_cjk` columns of `items_fts`, for the items that have such text.
CREATE TABLE item_bigrams (
    item_id  TEXT PRIMARY KEY, -- the item
    title    TEXT NOT NULL,    -- from its title
    body     TEXT NOT NULL,    -- from its body
    comments TEXT NOT NULL     -- from its comments
);

-- Internal: what a search multiplies an item's text score by. No row means log10(2), as for no views.
CREATE TABLE item_weights (
    item_rowid INTEGER PRIMARY KEY, -- its `items.rowid`
    weight     REAL NOT NULL        -- above 0; a greater one ranks higher
);

-- Internal: the text behind `items_fts`, which stores none of its own.
CREATE VIEW item_texts AS
SELECT
    items.rowid AS rowid,      -- as in `items`
    items.title AS title,      -- as in `items_fts`
    items.body_text AS body,   -- as in `items_fts`
    (SELECT group_concat(body_text, char(10))
     FROM (SELECT body_text FROM comments WHERE item_id = items.id ORDER BY id)) AS comments, -- as in `items_fts`
    b.title AS title_cjk,      -- as in `items_fts`
    b.body AS body_cjk,        -- as in `items_fts`
    b.comments AS comments_cjk -- as in `items_fts`
FROM items LEFT JOIN item_bigrams b ON b.item_id = items.id;

-- Internal: the rows behind `issue_claims`, as each event has them.
CREATE TABLE event_claims (
    event_id      TEXT NOT NULL,    -- id in `events`
    position      INTEGER NOT NULL, -- place among that event's claims, from 0
    subject_id    TEXT NOT NULL,    -- as in `issue_claims`
    claim         TEXT NOT NULL,    -- as in `issue_claims`
    issue_key     TEXT,             -- in the old form, the key
    url           TEXT,             -- in the old form, a link to the issue
    definition_id TEXT,             -- in the new form, the IssueDefined event
    PRIMARY KEY (event_id, position)
) WITHOUT ROWID;
CREATE INDEX event_claims_by_subject ON event_claims (subject_id);

-- Internal: the values by which the rules look for objects.
CREATE TABLE aggregate_terms (
    term         TEXT NOT NULL, -- `path=value`
    aggregate_id TEXT NOT NULL, -- an object that has or had it
    PRIMARY KEY (term, aggregate_id)
) WITHOUT ROWID;

-- Internal: events whose object has not come, once for each id that they name.
CREATE TABLE event_waits (
    term     TEXT NOT NULL,    -- what the object will have in `aggregate_terms`
    seq      INTEGER NOT NULL, -- as in `events`
    target   TEXT NOT NULL,    -- the id that it waits for
    event_id TEXT NOT NULL,    -- its own id
    since    TEXT NOT NULL,    -- when it was ingested
    expired  INTEGER NOT NULL, -- 1 once it has waited too long
    PRIMARY KEY (term, seq)
) WITHOUT ROWID;

-- Internal: the rules in force. One row, from the first ingest on.
CREATE TABLE event_state (
    id            INTEGER PRIMARY KEY, -- always 1
    rules_name    TEXT NOT NULL,       -- the file that they came from, or `default`
    rules         TEXT NOT NULL,       -- their JSON
    aggregated_to INTEGER NOT NULL     -- the last `events.seq` that they were applied to
);

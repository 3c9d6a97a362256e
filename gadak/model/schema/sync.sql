-- One row per source: how far the mirror has come.
CREATE TABLE sync_state (
    source_id         TEXT PRIMARY KEY, -- such as `jira`
    site              TEXT NOT NULL,    -- the address that this mirror belongs to; only compared, never called
    scope             TEXT,             -- JSON: what is mirrored
    watermark         TEXT,             -- the mirror is synced up to here: the site's clock when the last finished sync began
    first_sync_at     TEXT,             -- when the first sync finished
    last_sync_at      TEXT,             -- when the last sync finished
    last_full_sync_at TEXT,             -- the site's clock when everything was last compared
    sync_count        INTEGER NOT NULL DEFAULT 0, -- finished syncs
    unfinished        INTEGER NOT NULL DEFAULT 0, -- 1 while a sync runs, and after one that stopped early
    last_error        TEXT,             -- what went wrong in the last sync; NULL if nothing did
    rules             TEXT,             -- digest of the settings that derived fields were computed with
    account_id        TEXT,             -- the `users.id` of the account that syncs; NULL without a login
    account_zone      TEXT,             -- that account's time zone, in which Jira reads the dates in JQL; NULL if the site does not say
    hours_per_day     REAL,             -- the site's working day, which is `1d` in JQL's durations; NULL if the site does not say
    days_per_week     REAL,             -- the site's working week, which is `1w` there; NULL if the site does not say
    search_total      INTEGER           -- how many issues an imported search found; NULL unless the mirror has fewer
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

-- Issues that the site has archived: its search leaves them out, but they stay in the mirror.
CREATE TABLE archived_items (
    item_id     TEXT PRIMARY KEY, -- its `items.id`
    archived_at TEXT              -- when it was archived; NULL if the site does not say
) WITHOUT ROWID;

-- Internal: items that the site no longer lists, and that wait for `sync --allow-removal`.
CREATE TABLE held_items (
    item_id TEXT PRIMARY KEY, -- its `items.id`
    reason  TEXT NOT NULL     -- `gone`, `out_of_scope`, `lost_project`, `unindexed` if no search finds it, or `archived_stale` if it is archived and would otherwise go
) WITHOUT ROWID;

-- Internal: has its one row while the file may hold traces of something that was removed.
CREATE TABLE pending_scrub (
    id      INTEGER PRIMARY KEY CHECK (id = 1), -- always 1
    overdue INTEGER NOT NULL DEFAULT 0 -- 1 if a scrub began and did not finish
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

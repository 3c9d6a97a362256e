-- One row per dashboard. Its name and searchable text are in `items`, where `key` is Mode's token.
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

-- Each dashboard's lifetime views on each day with a sync, for a year. They outlast a removed dashboard.
CREATE TABLE dashboard_snapshots (
    item_id TEXT NOT NULL,    -- the dashboard's `items.id`
    day     TEXT NOT NULL,    -- in UTC, by the site's clock
    views   INTEGER NOT NULL, -- the total at that day's last sync
    PRIMARY KEY (item_id, day)
) WITHOUT ROWID;

-- Every status that the site lists or has listed.
CREATE TABLE statuses (
    id            TEXT PRIMARY KEY, -- Jira's id
    name          TEXT,             -- display name
    position      INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    site_category TEXT,             -- the category that the site gave; `resolved` where an import took it as done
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
    alias    TEXT,             -- its name in `issues.custom`; NULL if it is not there
    jql_names TEXT,            -- JSON array of its names in JQL, such as `cf[10200]`; NULL if the site does not say
    untranslated_name TEXT, -- its name in the site's own language, where Cloud or the changelog gives that
    holds_sprints INTEGER   -- 1 if its values are sprints although its type does not say so
);

-- The projects that the account sees, mirrored or not.
CREATE TABLE projects (
    id       TEXT PRIMARY KEY, -- Jira's id
    name     TEXT,             -- display name
    position INTEGER,          -- place in the site's list, from 1; NULL if it is not listed
    key      TEXT,             -- such as `NMB`
    category TEXT,             -- name of the project's category
    estimation_field TEXT      -- the id of the field that its boards estimate in; NULL if they name none or disagree
);

-- The people named in mirrored issues.
CREATE TABLE users (
    id     TEXT PRIMARY KEY, -- the account id on Cloud, the user key on Data Center
    name   TEXT,             -- display name
    login  TEXT,             -- the user name; NULL on Cloud, which has none
    groups TEXT,             -- JSON array of names; NULL unless the config asks for groups
    is_app INTEGER           -- 1 for the account of an app on Cloud; else NULL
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
    completed_at TEXT,             -- when it was closed
    activated_at TEXT              -- Data Center's record of the real start, which `start_at` then has too
);

-- Saved filters: on Cloud all that the account sees, and on Data Center its favourites. Also those
-- that a board, the scope or another filter names.
CREATE TABLE filters (
    id        TEXT PRIMARY KEY, -- Jira's id
    name      TEXT,             -- display name; two filters can share one
    jql       TEXT,             -- its query, with any ORDER BY
    owner     TEXT,             -- display name of its owner
    favourite INTEGER NOT NULL DEFAULT 0 -- 1 if the account that syncs has starred it
);

-- The boards of mirrored projects. A board shows what matches its filter and its sub-query, and has a status in one of its columns.
CREATE TABLE boards (
    id               TEXT PRIMARY KEY, -- Jira's id
    name             TEXT,             -- display name; two boards can share one
    type             TEXT,             -- `scrum`, `kanban` or, in a team-managed project, `simple`
    filter_id        TEXT,             -- its filter; NULL if the account may not read the board's configuration
    sub_query        TEXT,             -- more JQL on top of the filter; only Kanban boards have it
    estimation_field TEXT              -- the id of the field that it estimates in; NULL if it has none
);

-- The columns of boards: one row for each status of a column.
CREATE TABLE board_columns (
    board_id  TEXT NOT NULL,    -- the board
    position  INTEGER NOT NULL, -- the column's place from the left, from 1
    name      TEXT,             -- the column's name
    status_id TEXT              -- a status that it shows; NULL for a column that has none
);
CREATE INDEX board_columns_by_board ON board_columns (board_id);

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

-- Whatever makes this mirror's answers doubtful. It is empty if nothing does.
CREATE VIEW caveats AS
SELECT
    code AS code,      -- the kind of doubt, such as `no_history`
    issues AS issues,  -- how many issues it bears on; NULL if that is not known
    effect || ' ' || remedy AS message -- what it does to answers, and what to do about it
FROM caveat_summary;

-- Internal: the rows of `caveats`, as the last sync, import or rederive left them.
CREATE TABLE caveat_summary (
    code     TEXT PRIMARY KEY, -- as in `caveats`
    issues   INTEGER,          -- as in `caveats`
    effect   TEXT NOT NULL,    -- one line: what it does to answers
    remedy   TEXT NOT NULL,    -- what to do about it; it may have several lines
    bears_on TEXT NOT NULL     -- the tables and columns that it affects, between spaces; `*` for all
) WITHOUT ROWID;

-- Internal: what is doubtful about single issues.
CREATE TABLE issue_caveats (
    item_id TEXT NOT NULL, -- the issue
    code    TEXT NOT NULL, -- as in `caveats`
    detail  TEXT NOT NULL, -- what it concerns, such as a status id or a field; may be empty
    PRIMARY KEY (item_id, code, detail)
) WITHOUT ROWID;
CREATE INDEX issue_caveats_by_code ON issue_caveats (code, detail);

-- Internal: what is doubtful about a source as a whole, such as a list that could not be fetched.
CREATE TABLE source_caveats (
    source_id  TEXT NOT NULL, -- such as `jira`
    code       TEXT NOT NULL, -- as in `caveats`
    subject    TEXT NOT NULL, -- what it concerns, such as a project's key; may be empty
    detail     TEXT NOT NULL, -- the cause, in words; may be empty
    issues     INTEGER,       -- as in `caveats`
    list_kind  TEXT,          -- such as `versions of project`; NULL unless it concerns a side list
    list_owner TEXT,          -- that list's project key, or board, sprint or filter id; may be empty
    PRIMARY KEY (source_id, code, subject)
) WITHOUT ROWID;

-- Internal: the settings that the mirror is derived with. One that has no row has its default.
CREATE TABLE settings (
    name        TEXT PRIMARY KEY, -- such as `statuses` or `body_fields`
    value       TEXT NOT NULL,    -- JSON
    config_file TEXT              -- the file that set it; NULL if that is not known
) WITHOUT ROWID;

-- Internal: what the imported files said about each issue, so that a later file can be merged in.
CREATE TABLE imported_copies (
    issue_id  TEXT NOT NULL,    -- Jira's id, or one made from the key if no file had it
    format    INTEGER NOT NULL, -- 1 CSV, 2 XML, 3 REST, 4 backup
    key       TEXT NOT NULL,    -- the issue's key in those files
    epic_name TEXT,             -- if it is an epic; old XML exports name an epic by this
    copy      BLOB NOT NULL,    -- the latest copy, after earlier ones that have more, as JSON compressed with zlib
    PRIMARY KEY (issue_id, format)
);
CREATE INDEX imported_copies_by_key ON imported_copies (key);
CREATE INDEX imported_copies_by_epic_name ON imported_copies (epic_name) WHERE epic_name IS NOT NULL;

-- Internal: how each imported issue came out when its copies were last merged.
CREATE TABLE imported_issues (
    issue_id TEXT PRIMARY KEY, -- as in `imported_copies`
    digest   TEXT,             -- of the merged issue; NULL while it waits to be merged again
    doubts   TEXT NOT NULL DEFAULT '[]' -- JSON array: codes of the caveats that its files cause, and the ids of fields that they leave out
) WITHOUT ROWID;

-- Internal: the latest imported file that had a status, a person or the like, whose name it then has.
CREATE TABLE imported_entries (
    catalog    TEXT NOT NULL, -- its table, such as `statuses`
    id         TEXT NOT NULL, -- its id there
    latest     REAL NOT NULL, -- the last update in that file, in seconds since 1970
    file_stamp TEXT NOT NULL, -- when that file was saved, and its name
    PRIMARY KEY (catalog, id)
) WITHOUT ROWID;

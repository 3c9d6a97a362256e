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

-- Internal: `issues.epic_key` over time. Time without an epic has no row.
CREATE TABLE epic_history (
    item_id    TEXT NOT NULL, -- the issue
    valid_from TEXT NOT NULL, -- when it came under the epic
    valid_to   TEXT,          -- when it left; NULL while it is there
    epic_key   TEXT NOT NULL, -- today's key of the epic
    PRIMARY KEY (item_id, valid_from)
) WITHOUT ROWID;

-- One row per stay in a status, the one that creation begins included.
CREATE VIEW status_spans AS
SELECT
    h.item_id AS item_id,       -- the issue
    i.key AS key,               -- its key
    h.value_id AS status_id,    -- id in `statuses`
    h.value AS status,          -- display name
    coalesce(s.category, 'unknown') AS status_category, -- as in `issues`
    h.valid_from AS entered_at, -- when the stay began
    h.valid_to AS left_at,      -- when it ended; NULL while it lasts
    CAST(max(0, round((julianday(coalesce(h.valid_to, 'now')) - julianday(h.valid_from)) * 86400, 3)) AS REAL) AS seconds -- its length; so far, if it lasts
FROM field_values h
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
    CAST(julianday(d.finished_at) - julianday(d.started_at) AS REAL) AS cycle_days, -- from start to finish
    CAST(julianday(d.finished_at) - julianday(i.created_at) AS REAL) AS lead_days,  -- from creation to finish
    CAST(CASE WHEN d.finished_at IS NULL THEN julianday('now') - julianday(d.started_at) END AS REAL) AS age_days, -- since the start; NULL unless started and unfinished
    CAST(CASE WHEN d.started_at IS NOT NULL THEN (
        SELECT total(max(0, julianday(coalesce(b.valid_to, 'now')) - julianday(max(b.counts_from, d.started_at))))
        FROM blocked_history b WHERE b.item_id = d.item_id
    ) END AS REAL) AS blocked_days, -- how long it was blocked since the start, with overlaps counted once; NULL unless started
    CAST(i.status_category = 'done' AND $is_dropped AS INTEGER) AS discarded, -- 1 if it is done but was dropped, as with Duplicate or Cancelled
    CAST(CASE WHEN d.finished_at IS NOT NULL AND NOT $is_dropped THEN d.finished_at END AS TEXT) AS delivered_at, -- `finished_at`, unless it is discarded
    CAST((
        SELECT min(c.created_at) FROM comments c
        WHERE c.item_id = d.item_id AND c.author_id != coalesce(i.reporter_id, '')
            AND c.author_id NOT IN (SELECT id FROM bot_users) AND $comment_restriction IS NULL
    ) AS TEXT) AS responded_at -- the first unrestricted comment by neither the reporter nor a bot
FROM derived_history d
LEFT JOIN issues i ON i.item_id = d.item_id
WHERE d.valid_to IS NULL;

-- When an unfinished issue was blocked. Spans with different causes or blockers can overlap.
CREATE VIEW blocked_spans AS
SELECT
    b.item_id AS item_id,         -- the blocked issue
    i.key AS key,                 -- its key
    b.cause AS cause,             -- `flag`, `link` (from an unfinished issue) or `status` (one of `blocked_statuses`)
    b.blocker_key AS blocker_key, -- the blocking issue; NULL unless the cause is a link
    b.valid_from AS entered_at,   -- when the span began
    b.valid_to AS left_at,        -- when it ended; NULL while it lasts
    CAST(max(0, round((julianday(coalesce(b.valid_to, 'now')) - julianday(b.valid_from)) * 86400, 3)) AS REAL) AS seconds -- its length; so far, if it lasts
FROM blocked_history b
LEFT JOIN issues i ON i.item_id = b.item_id;

-- One row per cycle of a Service Management SLA. Its durations count the SLA's own working hours.
CREATE VIEW slas AS
SELECT
    c.item_id AS item_id,       -- the issue
    i.key AS key,               -- its key
    c.name AS name,             -- such as `Time to resolution`
    c.valid_from AS started_at, -- when the cycle began
    c.valid_to AS stopped_at,   -- when it ended; NULL while it runs
    c.breach_at AS breach_at,   -- when the goal ran out, or would have; NULL if Jira does not say
    CAST(CASE
        WHEN c.valid_to IS NOT NULL THEN c.breached
        WHEN c.breached = 1 THEN coalesce(julianday(c.breach_at) <= julianday('now'), 1)
        WHEN c.paused = 0 AND julianday(c.measured_at) <= julianday('now')
            AND julianday(c.breach_at) <= julianday('now')
            AND c.breach_at > (SELECT synced_at FROM items WHERE id = c.item_id) THEN 1
        ELSE c.breached
    END AS INTEGER) AS breached, -- 1 if the goal was missed, also if it ran out since the issue was fetched
    c.goal_seconds AS goal_seconds, -- the time allowed
    CAST(CASE WHEN c.valid_to IS NOT NULL OR julianday(c.measured_at) <= julianday('now') THEN c.elapsed_seconds END AS INTEGER) AS elapsed_seconds, -- the time used; in a running cycle, by the time that the issue was fetched
    CAST(CASE WHEN c.valid_to IS NOT NULL OR julianday(c.measured_at) <= julianday('now') THEN c.paused END AS INTEGER) AS paused -- 1 if it has not ended, but its clock stands still
FROM sla_cycles c
LEFT JOIN issues i ON i.item_id = c.item_id;

-- All that happened to issues, in one list.
CREATE VIEW activity AS
SELECT
    item_id AS item_id,     -- the issue
    key AS key,             -- its key
    happened_at AS at,      -- when; for logged work, when its author says that it began
    author AS author,       -- display name; NULL if Jira names nobody
    author_id AS author_id, -- id in `users`
    kind AS kind,           -- `created`, `changed` (one field), `commented` or `logged` (work)
    detail AS detail,       -- the summary; `Field: old → new`, each value cut to 200 characters; the comment; or the hours, as in `1.5 h`
    field AS field,         -- for a change, as in `changelog`; else NULL
    restricted AS restricted -- for a comment or worklog that not everyone may see, who may: `role Staff`, `group hr` or `internal`; else NULL
/* Each part has its own join, so that a filter on the key reads only that issue's rows. */
FROM (
    SELECT item_id, i.key, i.created_at AS happened_at, author, author_id, 'created' AS kind, title AS detail, NULL AS field, NULL AS restricted
    FROM issues i JOIN items ON items.id = item_id
    UNION ALL
    SELECT item_id, key, c.at, author, author_id, 'changed',
        coalesce((SELECT name FROM fields WHERE id = c.field), field_name)
            || ': ' || substr(coalesce(nullif(from_value, ''), nullif(from_id, ''), '(none)'), 1, 200)
            || ' → ' || substr(coalesce(nullif(to_value, ''), nullif(to_id, ''), '(none)'), 1, 200),
        c.field, NULL
    FROM issues JOIN changelog c USING (item_id)
    UNION ALL
    SELECT item_id, key, c.created_at, author, author_id, 'commented', body_text, NULL, $comment_restriction
    FROM issues JOIN comments c USING (item_id)
    UNION ALL
    SELECT item_id, key, started_at, author, author_id, 'logged', printf('%g h', round(seconds / 3600.0, 2)), NULL, $worklog_restriction
    FROM issues JOIN worklogs USING (item_id)
) happenings;

-- Each issue's parent, that one's parent, and so on. A chain ends where it leaves the mirror or would repeat.
CREATE VIEW ancestors AS
WITH RECURSIVE children AS MATERIALIZED (
    SELECT item_id, key, parent_key FROM issues WHERE parent_key != key
), chain (item_id, ancestor_key, depth, visited) AS (
    SELECT item_id, parent_key, 1, ' ' || key || ' ' FROM children
    UNION ALL
    SELECT chain.item_id, above.parent_key, depth + 1, visited || above.key || ' '
    FROM chain JOIN children above ON above.key = chain.ancestor_key
    WHERE instr(visited, ' ' || above.parent_key || ' ') = 0
)
SELECT
    item_id AS item_id,           -- the issue
    ancestor_key AS ancestor_key, -- an issue above it, which need not be in the mirror
    CAST(depth AS INTEGER) AS depth -- 1 for the parent, 2 for the grandparent, and so on
FROM chain;

-- Internal: the rows of `blocked_spans`.
CREATE TABLE blocked_history (
    item_id     TEXT NOT NULL, -- the blocked issue
    cause       TEXT NOT NULL, -- as in `blocked_spans`
    blocker_key TEXT,          -- today's key of the blocking issue
    valid_from  TEXT NOT NULL, -- when the span began
    valid_to    TEXT,          -- when it ended; NULL while it lasts
    counts_from TEXT           -- from when no earlier span of the issue covers it; NULL if they cover all of it
);
CREATE INDEX blocked_history_by_item ON blocked_history (item_id);

-- Internal: the resolutions of work that was dropped.
CREATE TABLE discarded_resolutions (
    id TEXT PRIMARY KEY -- id in `resolutions`
) WITHOUT ROWID;

-- Internal: the done statuses of work that was dropped, whatever its resolution.
CREATE TABLE discarded_statuses (
    id TEXT PRIMARY KEY -- id in `statuses`
) WITHOUT ROWID;

-- Internal: the accounts whose comments are no response: apps, and the `bots` of `[flow]`.
CREATE TABLE bot_users (
    id TEXT PRIMARY KEY -- id in `users`
) WITHOUT ROWID;

-- Internal: the rows of `slas`, as Jira gave them when the issue was fetched.
CREATE TABLE sla_cycles (
    item_id         TEXT NOT NULL,    -- the issue
    field_id        TEXT NOT NULL,    -- the SLA's id in `fields`
    position        INTEGER NOT NULL, -- the cycle's place among the SLA's, from 1
    name            TEXT,             -- as in `slas`
    valid_from      TEXT NOT NULL,    -- when the cycle began
    valid_to        TEXT,             -- when it ended; NULL while it runs
    breach_at       TEXT,             -- as in `slas`
    breached        INTEGER,          -- 1 if Jira counted it as breached
    goal_seconds    INTEGER,          -- as in `slas`
    elapsed_seconds INTEGER,          -- as in `slas`
    paused          INTEGER NOT NULL, -- as in `slas`
    measured_at     TEXT NOT NULL,    -- the earliest time for which the last two hold
    PRIMARY KEY (item_id, field_id, position)
) WITHOUT ROWID;

-- Internal: the issues whose parent comes from Data Center's Parent Link, and so is above epics.
CREATE TABLE parent_links (
    item_id TEXT PRIMARY KEY -- the issue
) WITHOUT ROWID;

-- Internal: `issues.epic_key` over time. Time without an epic has no row.
CREATE TABLE epic_history (
    item_id    TEXT NOT NULL, -- the issue
    valid_from TEXT NOT NULL, -- when it came under the epic
    valid_to   TEXT,          -- when it left; NULL while it is there
    epic_key   TEXT NOT NULL, -- today's key of the epic
    PRIMARY KEY (item_id, valid_from)
) WITHOUT ROWID;

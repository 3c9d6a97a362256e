-- One row for each sprint that an issue was ever in.
CREATE VIEW sprint_issues AS
SELECT
    item_id AS item_id,           -- the issue
    sprint_id AS sprint_id,       -- id in `sprints`
    joined_at AS joined_at,       -- when it first joined
    left_at AS left_at,           -- when it was last taken out; NULL if it stayed
    committed AS committed,       -- 1 if it was in when the sprint started
    added_later AS added_later,   -- 1 if it came in while the sprint ran
    finished AS finished,         -- 1 if it was in and done at the close (or is now, in an active sprint)
    carried_over AS carried_over, -- 1 if it was in and not done at the close
    points_at_start AS points_at_start, -- story points at the start, or on joining if that was later
    points_at_end AS points_at_end,     -- story points at the close (or now, in an active sprint); NULL if it was not in then
    done_before AS done_before    -- 1 if it was already done at the start, or on joining if that was later
FROM sprint_history
WHERE valid_to IS NULL;

-- A sprint's scope and what is left of it, at the end of each day, for burndown and burn-up charts. The last row is of the close, or of now.
CREATE VIEW sprint_days AS
WITH periods AS (
    SELECT id AS sprint_id, start_at, min(
        strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),
        CASE state WHEN 'closed' THEN max(start_at, coalesce(completed_at, end_at, '9999')) ELSE '9999' END
    ) AS last_at
    FROM sprints
    /* A start that is older than Jira is a slip, and could make millions of rows. */
    WHERE coalesce(state, '') != 'future' AND start_at BETWEEN '2000' AND strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
      AND EXISTS (SELECT 1 FROM sprint_history WHERE sprint_id = sprints.id)
), local_periods AS (
    SELECT sprint_id, last_at,
        strftime('%Y-%m-%d', start_at, coalesce((SELECT seconds FROM zone_offsets WHERE since <= start_at ORDER BY since DESC LIMIT 1), 0) || ' seconds') AS start_day,
        strftime('%Y-%m-%d', last_at, coalesce((SELECT seconds FROM zone_offsets WHERE since <= last_at ORDER BY since DESC LIMIT 1), 0) || ' seconds') AS last_day
    FROM periods
), days AS (
    /* The array has one 0 for each day. DuckDB could not open the file if this were a recursive query. */
    SELECT sprint_id, last_at, strftime('%Y-%m-%d', start_day, number.key || ' days') AS day
    FROM local_periods
    CROSS JOIN json_each('[' || replace(hex(zeroblob(julianday(last_day) - julianday(start_day))), '00', '0,') || '0]') number
), day_ends AS MATERIALIZED (
    /* A day's last millisecond is just before the next midnight in the calendar's zone. */
    SELECT sprint_id, day, min(last_at, strftime('%Y-%m-%dT%H:%M:%fZ', day, '+1 day', (-0.001 - coalesce((
        SELECT seconds FROM zone_offsets WHERE first_day <= strftime('%Y-%m-%d', day, '+1 day') ORDER BY since DESC LIMIT 1
    ), 0)) || ' seconds')) AS instant
    FROM days
), in_scope AS NOT MATERIALIZED (
    SELECT item_id, sprint_id, valid_from, coalesce(valid_to, '9999') AS valid_to, finished, points_at_end
    FROM sprint_history WHERE in_scope = 1
)
SELECT
    d.sprint_id AS sprint_id, -- id in `sprints`
    d.day AS day,             -- a day in the zone of `[calendar]`, as in `2026-08-04`
    CAST((SELECT count(item_id) FROM in_scope h
        WHERE h.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant
    ) AS INTEGER) AS issues, -- how many were in the sprint, sub-tasks included as in `sprint_issues`
    CAST((SELECT total(points_at_end) FROM in_scope h
        WHERE h.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant
    ) AS REAL) AS points, -- their story points as of then
    CAST((SELECT count(item_id) FROM in_scope h
        WHERE h.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant AND finished = 0
    ) AS INTEGER) AS issues_left, -- how many of them were not done
    CAST((SELECT total(points_at_end) FROM in_scope h
        WHERE h.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant AND finished = 0
    ) AS REAL) AS points_left -- the story points of those
FROM day_ends d;

-- Internal: `sprint_issues` over time, which `sprint_days` and `--as-of` select from.
CREATE TABLE sprint_history (
    item_id         TEXT NOT NULL,    -- the issue
    sprint_id       TEXT NOT NULL,    -- id in `sprints`
    valid_from      TEXT NOT NULL,    -- when these values began to hold
    valid_to        TEXT,             -- when one of them changed; NULL while they hold
    joined_at       TEXT NOT NULL,    -- as in `sprint_issues`
    left_at         TEXT,             -- as in `sprint_issues`
    committed       INTEGER NOT NULL, -- as in `sprint_issues`
    added_later     INTEGER NOT NULL, -- as in `sprint_issues`
    finished        INTEGER NOT NULL, -- as in `sprint_issues`
    carried_over    INTEGER NOT NULL, -- as in `sprint_issues`
    points_at_start REAL,             -- as in `sprint_issues`
    points_at_end   REAL,             -- as in `sprint_issues`
    done_before     INTEGER NOT NULL, -- as in `sprint_issues`
    in_scope        INTEGER NOT NULL, -- 1 if it is in the running sprint, or was in at the close
    PRIMARY KEY (item_id, sprint_id, valid_from)
) WITHOUT ROWID;
CREATE INDEX sprint_history_by_sprint ON sprint_history (sprint_id);

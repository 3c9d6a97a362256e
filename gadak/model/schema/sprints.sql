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

-- What each sprint is measured in, which is what its board estimates in.
CREATE VIEW sprint_units AS
SELECT
    sprint_id AS sprint_id, -- id in `sprints`
    CAST(CASE
        WHEN field IS NULL THEN 'issues'
        WHEN field = 'story_points' OR is_points THEN 'points'
        WHEN field IN ('original_estimate', 'remaining_estimate') THEN 'hours'
        ELSE field_name
    END AS TEXT) AS unit, -- `points`, `hours`, `issues` or the name of another field
    CAST(field AS TEXT) AS field -- the field of `field_history` that has the estimates; NULL for `issues`
FROM (
    SELECT s.id AS sprint_id, coalesce(f.name, b.estimation_field) AS field_name, CASE
        /* A board has no filter if its configuration could not be read. */
        WHEN b.estimation_field IS NULL THEN CASE
            WHEN b.filter_id IS NULL AND EXISTS (SELECT 1 FROM issue_rows WHERE story_points IS NOT NULL)
            THEN 'story_points' END
        ELSE coalesce((SELECT field FROM history_fields WHERE jira_id = b.estimation_field), b.estimation_field)
    END AS field,
    f.alias = 'story_points' OR f.type LIKE '%:jsw-story-points'
        OR lower(f.name) IN ($story_point_names) OR lower(f.untranslated_name) IN ($story_point_names) AS is_points
    FROM sprints s
    LEFT JOIN boards b ON b.id = s.board_id
    LEFT JOIN fields f ON f.id = b.estimation_field
);

-- What each issue adds to the figures of each sprint that it was in while the sprint ran. A figure is NULL if the issue does not count towards it, and 0 if the issue had no estimate.
CREATE VIEW sprint_work AS
/* Otherwise SQLite would work out a sprint's unit again for each figure of each issue. */
WITH units AS MATERIALIZED (SELECT * FROM sprint_units)
SELECT
    item_id AS item_id,     -- the issue
    sprint_id AS sprint_id, -- id in `sprints`
    CAST(closed_at AS TEXT) AS closed_at, -- when the sprint closed; NULL while it runs
    unit AS unit,           -- of the five figures, as in `sprint_units`
    CAST(CASE WHEN committed = 1 AND was_open = 1 THEN $estimate_at_entry END AS REAL) AS committed, -- its estimate at the start, if it was in then and was not done throughout
    CAST(CASE WHEN added_later = 1 AND was_open = 1 THEN $estimate_at_entry END AS REAL) AS added, -- its estimate on coming in later, if it was not done throughout
    CAST(CASE WHEN removed_at IS NOT NULL THEN $estimate_at_removal END AS REAL) AS removed, -- its estimate on leaving, if it was taken out before the close and stayed out
    CAST(CASE WHEN finished = 1 AND was_open = 1 AND NOT (
        SELECT $is_dropped FROM (SELECT $status_at_instant AS status_id, $resolution_at_instant AS resolution_id) i
    ) THEN $estimate_at_instant END AS REAL) AS velocity, -- its estimate at the close (or now), if it was in and delivered then and was not done throughout
    CAST(CASE WHEN carried_over = 1 THEN $estimate_at_instant END AS REAL) AS carried_over -- its estimate at the close, if it was in and not done then
FROM (
    SELECT h.*, u.unit, u.field, s.closed_at, coalesce(s.closed_at, '9999') AS instant
    FROM sprint_history h
    JOIN units u ON u.sprint_id = h.sprint_id
    JOIN (
        SELECT id, CASE state WHEN 'closed' THEN max(start_at, coalesce(completed_at, end_at)) END AS closed_at
        FROM sprints
    ) s ON s.id = h.sprint_id
    WHERE h.valid_to IS NULL AND h.entered_at IS NOT NULL
) w;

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
), units AS MATERIALIZED (
    SELECT * FROM sprint_units
), standard_work AS NOT MATERIALIZED (
    SELECT h.*, u.field FROM in_scope h CROSS JOIN units u
    WHERE u.sprint_id = h.sprint_id AND EXISTS (SELECT 1 FROM standard_issues i WHERE i.item_id = h.item_id)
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
    ) AS REAL) AS points_left, -- the story points of those
    CAST((SELECT unit FROM sprint_units u WHERE u.sprint_id = d.sprint_id) AS TEXT) AS unit, -- of `estimate` and `estimate_left`, as in `sprint_units`
    CAST((SELECT total($estimate_at_instant) FROM standard_work w
        WHERE w.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant
    ) AS REAL) AS estimate, -- the estimates, as of then, of the standard issues in the sprint
    CAST((SELECT total($estimate_at_instant) FROM standard_work w
        WHERE w.sprint_id = d.sprint_id AND valid_from <= instant AND valid_to > instant AND finished = 0
    ) AS REAL) AS estimate_left -- the estimates of those that were not done
FROM day_ends d;

-- Internal: `sprint_issues` over time, which `sprint_work`, `sprint_days` and `--as-of` select from.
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
    entered_at      TEXT,             -- when it was first in the running sprint; NULL if it never was
    removed_at      TEXT,             -- when it last left the running sprint; NULL if it came back
    was_open        INTEGER NOT NULL, -- 1 if it was not done at some time in the running sprint
    PRIMARY KEY (item_id, sprint_id, valid_from)
) WITHOUT ROWID;
CREATE INDEX sprint_history_by_sprint ON sprint_history (sprint_id);

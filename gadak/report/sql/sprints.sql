closed AS (
    SELECT id, name, coalesce(completed_at, end_at) AS closed_at FROM sprints
    WHERE state = 'closed' AND closed_at >= :since AND closed_at < :until
), taken AS (
    -- Work that was already done is left out, and discarded work is not delivered.
    SELECT closed.*, committed, added_later, finished AND NOT discarded AS delivered,
           points_at_start AS points
    FROM closed CROSS JOIN sprint_issues ON sprint_id = id
        CROSS JOIN scope USING (item_id) CROSS JOIN issue_flow USING (item_id)
    WHERE (committed OR added_later) AND NOT done_before
)
SELECT coalesce(name, id) AS sprint, closed_at,
       sum(committed) AS committed, sum(added_later) AS added, sum(delivered) AS delivered,
       total(points * committed) AS committed_points,
       total(points * added_later) AS added_points,
       total(points * delivered) AS delivered_points,
       sum(points IS NULL) AS unestimated, count(*) OVER () AS total
FROM taken
GROUP BY id
ORDER BY closed_at DESC, id
LIMIT :max_rows;

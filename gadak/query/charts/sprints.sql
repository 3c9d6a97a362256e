closed AS (
    SELECT id, name, coalesce(completed_at, end_at) AS closed_at FROM sprints
    WHERE state = 'closed' AND closed_at >= :since AND closed_at < :until
)
SELECT coalesce(name, id) AS sprint, closed_at,
       sum(committed) AS committed, sum(added_later) AS added, sum(finished) AS delivered,
       total(points_at_start * committed) AS committed_points,
       total(points_at_start * added_later) AS added_points,
       total(points_at_start * finished) AS delivered_points,
       sum(points_at_start IS NULL) AS unestimated, count(*) OVER () AS total
FROM closed CROSS JOIN sprint_issues ON sprint_id = id CROSS JOIN scope USING (item_id)
WHERE committed OR added_later
GROUP BY id
ORDER BY closed_at DESC, id
LIMIT :max_rows;

sprint AS MATERIALIZED (
    -- The sprint with any of the issues that ran when the period ended, or else the last to close.
    SELECT id, name, end_at,
           min(iif(state = 'closed', coalesce(completed_at, end_at), :until), :until) AS ran_until
    FROM sprints
    WHERE state IN ('active', 'closed') AND start_at < :until AND ran_until >= :since
      AND EXISTS (SELECT 1 FROM sprint_issues s CROSS JOIN scope USING (item_id)
                  WHERE s.sprint_id = sprints.id AND (committed OR added_later))
    ORDER BY ran_until DESC, start_at DESC, id
    LIMIT 1
)
SELECT day, issues, points, issues_left, points_left,
       coalesce(name, id) AS sprint, end_at, ran_until = :until AS running, count(*) OVER () AS total
FROM sprint CROSS JOIN sprint_days ON sprint_id = id
WHERE day <= :last_day
ORDER BY day
LIMIT :max_rows;

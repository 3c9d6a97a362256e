-- The sprint with any of the issues that ran when the period ended, or else the last to close.
SELECT id, coalesce(name, id) AS name, start_at, end_at,
    min(iif(state = 'closed', coalesce(completed_at, end_at), $until), $until) AS ran_until,
    (SELECT unit FROM sprint_units WHERE sprint_id = id) AS unit
FROM (SELECT * FROM sprints WHERE state IN ('active', 'closed') AND start_at < $until) sprint
WHERE ran_until >= $since AND EXISTS (
    SELECT 1 FROM sprint_issues s CROSS JOIN issues_full i USING (item_id)
    WHERE s.sprint_id = sprint.id AND (s.committed OR s.added_later) AND $is_chosen)
ORDER BY ran_until DESC, start_at DESC, id
LIMIT 1

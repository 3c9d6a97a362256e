-- How much does each sprint deliver?
-- Story points in the last closed sprints. Velocity is the work finished in the sprint, at its
-- points on coming in, less what was done before it came in and less discarded work.
-- :sprints = 10 -- how many
SELECT s.name AS sprint, local_day(coalesce(s.completed_at, s.end_at)) AS closed_on,
       total(points_at_start * committed) AS committed,
       total(points_at_start * added_later) AS added_later,
       total(points_at_start * (finished AND NOT done_before AND NOT f.discarded)) AS velocity,
       total(points_at_start * carried_over) AS carried_over,
       sum(finished AND NOT done_before AND NOT f.discarded) AS issues_finished
FROM sprints s JOIN sprint_issues si ON si.sprint_id = s.id
JOIN issues i USING (item_id) JOIN issue_flow f USING (item_id)
WHERE s.state = 'closed' AND i.hierarchy_level = 0
GROUP BY s.id
ORDER BY s.start_at DESC
LIMIT :sprints;

-- Which issues have had their plans changed the most?
-- Changes of assignee, priority, estimate, sprint, due date and fix version. Filling in an empty
-- field is no change of plan.
-- :since TIME = 90d -- the start of the period
-- :until TIME = -- the first time left out
-- :limit = 20 -- how many issues to list
SELECT i.key, count(*) AS changes, sum(field = 'assignee') AS assignee,
       sum(field = 'priority') AS priority, sum(field = 'story_points') AS points,
       sum(field = 'sprint_name') AS sprint, sum(field = 'duedate') AS duedate,
       sum(field = 'fix_versions') AS fix_version, i.summary
FROM field_history h JOIN issues_full i USING (item_id)
WHERE h.field IN ('assignee', 'priority', 'story_points', 'sprint_name', 'duedate', 'fix_versions')
  AND h.valid_to >= :since AND h.valid_to < coalesce(:until, '9999') AND h.value != '[]'
GROUP BY i.item_id
ORDER BY changes DESC, i.created_at DESC
LIMIT :limit;

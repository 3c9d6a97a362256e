-- Which issues keep being carried over?
-- Open ones first.
-- :times = 2 -- at least this many sprints closed without it being done
SELECT i.key, count(*) AS times, i.status, i.assignee, i.summary
FROM sprint_issues si JOIN standard_issues i USING (item_id)
WHERE si.carried_over
GROUP BY i.item_id HAVING count(*) >= :times
ORDER BY i.status_category = 'done', times DESC, i.created_at DESC;

-- Who has how much open work?
-- Standard issues only. Two people of one name have a row each.
SELECT coalesce(assignee, '(unassigned)') AS assignee, count(*) AS open,
       sum(status_category = 'inprogress') AS in_progress,
       sum(item_id IN (SELECT item_id FROM blocked_spans WHERE left_at IS NULL)) AS blocked,
       total(story_points) AS points
FROM standard_issues
WHERE status_category != 'done'
GROUP BY assignee_id
ORDER BY in_progress DESC, open DESC;

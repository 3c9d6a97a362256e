-- How does logged time compare with the estimate?
-- Finished issues that have both, the furthest over first.
-- :since TIME = -- only issues finished since then; by default, all
SELECT i.key, round(i.original_estimate / 3600.0, 1) AS estimated_hours,
       round(i.time_spent / 3600.0, 1) AS logged_hours,
       round(1.0 * i.time_spent / i.original_estimate, 2) AS ratio, i.assignee, i.summary
FROM issues_full i JOIN issue_flow f USING (item_id)
WHERE i.original_estimate > 0 AND i.time_spent > 0 AND f.finished_at >= coalesce(:since, '')
ORDER BY ratio DESC, i.created_at;

-- How does logged time compare with the estimate?
-- Delivered issues that have both, the furthest over first.
-- :since TIME = -- only issues delivered since then; by default, all
-- :until TIME = -- the first time left out
SELECT i.key, round(i.original_estimate / 3600.0, 1) AS estimated_hours,
       round(i.time_spent / 3600.0, 1) AS logged_hours,
       round(1.0 * i.time_spent / i.original_estimate, 2) AS ratio, i.assignee, i.summary
FROM issues_full i JOIN issue_flow f USING (item_id)
WHERE i.original_estimate > 0 AND i.time_spent > 0
  AND f.delivered_at >= coalesce(:since, '') AND f.delivered_at < coalesce(:until, '9999')
ORDER BY ratio DESC, i.created_at;

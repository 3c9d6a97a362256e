-- How much of the cycle time goes to being blocked?
-- For issues finished in the period, by project.
-- :since TIME = 1y -- the start of the period
SELECT i.project_key, count(*) AS finished, sum(f.blocked_days > 0) AS were_blocked,
       round(sum(f.blocked_days), 1) AS blocked_days,
       round(100 * sum(f.blocked_days) / sum(f.cycle_days), 1) AS percent_of_cycle_time
FROM issues i JOIN issue_flow f USING (item_id)
WHERE i.hierarchy_level = 0 AND f.finished_at >= :since AND f.started_at IS NOT NULL
GROUP BY i.project_key;

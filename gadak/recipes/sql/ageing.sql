-- Which work in progress is the oldest?
-- `unusual` marks what is already older than the cycle time within which most finished work was
-- done.
-- :percent = 85 -- the share of finished work that counts as most
WITH usual AS MATERIALIZED (
    SELECT nearest_rank(f.cycle_days, :percent) AS days
    FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.hierarchy_level = 0 AND NOT f.discarded
)
SELECT i.key, i.status, i.assignee, round(f.age_days, 1) AS age_days,
       round(f.blocked_days, 1) AS blocked_days, f.age_days > usual.days AS unusual, i.summary
FROM usual, issues_full i JOIN issue_flow f USING (item_id)
WHERE i.hierarchy_level = 0 AND i.status_category = 'inprogress'
ORDER BY f.age_days DESC;

-- How much is finished within a goal in working hours?
-- An SLA for a site without Service Management: from creation to finish, by priority.
-- :hours = 40 -- the goal
-- :since TIME = 90d -- count issues finished since then
WITH finished AS MATERIALIZED (
    SELECT i.priority, i.priority_id, i.priority_rank,
           work_hours(i.created_at, f.finished_at) AS hours
    FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.hierarchy_level = 0 AND f.finished_at >= :since AND NOT f.discarded
)
SELECT priority, count(*) AS finished, round(100 * avg(hours <= :hours), 1) AS percent_met,
       round(median(hours), 1) AS median_work_hours
FROM finished
GROUP BY priority_id
ORDER BY priority_rank = 0, priority_rank;

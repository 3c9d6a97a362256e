-- How much is finished within a goal in working hours?
-- An SLA for a site without Service Management: from creation to finish, by priority. For other
-- breakdowns, ask `gadak metric lead_time --work-hours`.
-- :hours = 40 -- the goal
-- :since TIME = 90d -- count issues delivered since then
-- :until TIME = -- the first time left out
WITH finished AS MATERIALIZED (
    SELECT i.priority, i.priority_id, i.priority_rank,
           work_hours(i.created_at, f.delivered_at) AS hours
    FROM standard_issues i JOIN issue_flow f USING (item_id)
    WHERE f.delivered_at >= :since AND f.delivered_at < coalesce(:until, '9999')
)
SELECT priority, count(*) AS finished, round(100 * avg(hours <= :hours), 1) AS percent_met,
       round(median(hours), 1) AS median_work_hours
FROM finished
GROUP BY priority_id
ORDER BY priority_rank = 0, priority_rank;

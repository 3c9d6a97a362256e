-- In which status does finished work spend its time?
-- Repeated stays add up, so each figure is per issue that passed through the status, from its
-- creation on. To divide the cycle time alone, ask `gadak metric time_in_status --by status`.
-- :since TIME = -- count issues delivered since then; by default, all
-- :until TIME = -- the first time left out
WITH per_issue AS (
    SELECT s.status_id, s.status, sum(s.seconds) / 86400 AS days,
           sum(work_hours(s.entered_at, s.left_at)) AS hours
    FROM standard_issues JOIN issue_flow f USING (item_id) JOIN status_spans s USING (item_id)
    WHERE f.delivered_at >= coalesce(:since, '') AND f.delivered_at < coalesce(:until, '9999')
      AND s.status_category != 'done' AND s.status_id IS NOT NULL
    GROUP BY s.item_id, s.status_id
)
SELECT status, count(*) AS issues, round(avg(days), 1) AS mean_days,
       round(median(days), 1) AS median_days, round(median(hours), 1) AS median_work_hours
FROM per_issue
GROUP BY status_id
ORDER BY mean_days DESC;

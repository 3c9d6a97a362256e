-- How often are Service Management's SLAs met?
-- By ended cycles, in each SLA's own working hours, with the running ones beside them.
-- :since TIME = -- only cycles begun since then; by default, all
-- :until TIME = -- the first time left out
SELECT name, count(stopped_at) AS ended,
       round(100 * avg(NOT breached) FILTER (WHERE stopped_at IS NOT NULL), 1) AS percent_met,
       round(median(iif(stopped_at IS NULL, NULL, elapsed_seconds)) / 3600, 1) AS median_hours,
       sum(stopped_at IS NULL) AS running,
       group_concat(key, ' ') FILTER (WHERE stopped_at IS NULL AND breached) AS running_and_breached
FROM slas
WHERE started_at >= coalesce(:since, '') AND started_at < coalesce(:until, '9999')
GROUP BY name;

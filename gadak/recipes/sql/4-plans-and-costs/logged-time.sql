-- Who logged how much each month?
-- By the month in which the work began. For other breakdowns, ask `gadak metric logged_hours`.
-- :since TIME = -- the start of the period; by default, all time
-- :until TIME = -- the first time left out
SELECT substr(local_day(started_at), 1, 7) AS month, author,
       round(sum(seconds) / 3600.0, 1) AS hours, count(DISTINCT item_id) AS issues
FROM worklogs
WHERE started_at >= coalesce(:since, '') AND started_at < coalesce(:until, '9999')
GROUP BY month, author_id
ORDER BY month DESC, hours DESC;

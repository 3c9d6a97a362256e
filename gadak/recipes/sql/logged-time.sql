-- Who logged how much each month?
-- By the month in which the work began.
SELECT substr(local_day(started_at), 1, 7) AS month, author,
       round(sum(seconds) / 3600.0, 1) AS hours, count(DISTINCT item_id) AS issues
FROM worklogs
GROUP BY month, author_id
ORDER BY month DESC, hours DESC;

-- Is the backlog growing?
-- Issues created and delivered each month, and those open at its end. Discarded work leaves the
-- backlog too, but is not `finished`: `gadak metric discarded --every month` counts it.
-- :since TIME = -- the start of the period; by default, all time
-- :until TIME = -- the first time left out
-- months = gadak metric created,throughput,open --every month
SELECT substr(period, 1, 7) AS month, created, throughput AS finished, open AS open_at_end
FROM months
ORDER BY period;

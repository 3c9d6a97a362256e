-- How much of the cycle time goes to being blocked?
-- For issues delivered in the period, by project. `gadak metric days_blocked` is the other
-- question: the days that any issue, open ones too, spent blocked within the period.
-- :since TIME = 1y -- the start of the period
-- :until TIME = -- the first time left out
-- delivered = gadak metric throughput,blocked_time,cycle_time --by project --issues
SELECT project AS project_key, sum(throughput) AS finished, sum(blocked_time > 0) AS were_blocked,
       round(sum(blocked_time), 1) AS blocked_days,
       round(100 * sum(blocked_time) / sum(cycle_time), 1) AS percent_of_cycle_time
FROM delivered
GROUP BY project;

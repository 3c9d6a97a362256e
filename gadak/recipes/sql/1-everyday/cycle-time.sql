-- How long does each type of work take?
-- The median and a high percentile of cycle time (from the start of work) and lead time (from
-- creation), in days, for issues delivered in the period. `started` is how many of
-- them have a cycle time, which is `cycle_time:count`.
-- :since TIME = -- the start of the period; by default, all time
-- :until TIME = -- the first time left out
-- :percent = 85 -- the high percentile
-- types (issue_type, finished, started, cycle, cycle_high, lead, lead_high) = gadak metric
--     throughput,cycle_time:count,cycle_time,cycle_time:p{percent},lead_time,lead_time:p{percent}
--     --by type
SELECT issue_type, finished, started,
       round(cycle, 1) AS cycle_median, round(cycle_high, 1) AS cycle_percentile,
       round(lead, 1) AS lead_median, round(lead_high, 1) AS lead_percentile
FROM types
WHERE finished IS NOT 0
ORDER BY finished DESC;

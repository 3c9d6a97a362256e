-- How long does each type of work take?
-- The median and a high percentile of cycle time (from the start of work) and lead time (from
-- creation), in days, for issues finished in the period. `started` is how many have a cycle time.
-- :since TIME = -- the start of the period; by default, all time
-- :percent = 85 -- the high percentile
SELECT i.issue_type, count(*) AS finished, count(f.cycle_days) AS started,
       round(median(f.cycle_days), 1) AS cycle_median,
       round(nearest_rank(f.cycle_days, :percent), 1) AS cycle_percentile,
       round(median(f.lead_days), 1) AS lead_median,
       round(nearest_rank(f.lead_days, :percent), 1) AS lead_percentile
FROM issues i JOIN issue_flow f USING (item_id)
WHERE i.hierarchy_level = 0 AND f.finished_at >= coalesce(:since, '') AND NOT f.discarded
GROUP BY i.issue_type_id
ORDER BY finished DESC;

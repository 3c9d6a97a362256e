-- Which work in progress is the oldest?
-- `unusual` marks what is already older than the cycle time within which most of the mirror's
-- delivered work was done. Ages run to the last sync.
-- :percent = 85 -- the share of delivered work that counts as most
-- ages = gadak metric age --issues
WITH usual AS MATERIALIZED (
    SELECT nearest_rank(f.cycle_days, :percent) AS days
    FROM all_standard_issues JOIN all_issue_flow f USING (item_id)
    WHERE f.delivered_at IS NOT NULL
)
SELECT i.key, i.status, i.assignee, round(ages.age, 1) AS age_days,
       -- A block that still holds has grown since the last sync, just as the age has.
       round(max(0, f.blocked_days - (f.age_days - ages.age)
           * (item_id IN (SELECT item_id FROM blocked_spans WHERE left_at IS NULL))), 1) AS blocked_days,
       ages.age > usual.days AS unusual, i.summary
FROM usual, standard_issues i JOIN issue_flow f USING (item_id) LEFT JOIN ages ON ages.key = i.key
WHERE i.status_category = 'inprogress'
ORDER BY ages.age DESC;

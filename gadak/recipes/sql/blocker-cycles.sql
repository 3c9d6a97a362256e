-- Which open issues block each other in a circle?
-- No rows is the healthy answer, and the demo's.
WITH RECURSIVE blocks AS MATERIALIZED (
    SELECT blocker_key AS blocker, key AS blocked
    FROM blocked_spans WHERE cause = 'link' AND left_at IS NULL
), reach (root, key) AS (
    SELECT blocker, blocked FROM blocks
    UNION
    SELECT root, blocked FROM reach JOIN blocks ON blocker = reach.key
)
SELECT key FROM reach WHERE key = root ORDER BY key;

-- Which open issues block each other in a circle?
-- No rows is the healthy answer, and the demo's.
WITH chains AS MATERIALIZED (
    SELECT reachable(blocker_key, key) AS list
    FROM all_blocked_spans WHERE cause = 'link' AND left_at IS NULL
)
SELECT value ->> 'node' AS key
FROM chains, json_each(list)
WHERE value ->> 'in_cycle' AND value ->> 'node' IN (SELECT key FROM issues)
ORDER BY 1;

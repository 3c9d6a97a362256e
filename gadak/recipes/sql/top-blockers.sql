-- Which open issue holds up the most work?
-- It follows chains of open issues to any depth. `UNION` visits each pair once, so a cycle ends and
-- an issue reached by two routes counts once.
WITH RECURSIVE blocks AS MATERIALIZED (
    SELECT blocker_key AS blocker, key AS blocked
    FROM blocked_spans WHERE cause = 'link' AND left_at IS NULL
), reach (root, key) AS (
    SELECT blocker, blocked FROM blocks
    UNION
    SELECT root, blocked FROM reach JOIN blocks ON blocker = reach.key
)
SELECT root AS key, count(*) AS holds_up, group_concat(key, ' ') AS issues
FROM reach WHERE reach.key != root
GROUP BY root
ORDER BY holds_up DESC, root;

-- Which open issue holds up the most work?
-- It follows chains of open issues to any depth, and an issue reached by two routes counts once.
-- `issues` names the nearest 100.
WITH chains AS MATERIALIZED (
    SELECT reachable(blocker_key, key) AS list
    FROM all_blocked_spans WHERE cause = 'link' AND left_at IS NULL
)
SELECT value ->> 'node' AS key, value ->> 'count' AS holds_up, value ->> 'nearest' AS issues
FROM chains, json_each(list)
WHERE holds_up > 0 AND (value ->> 'node' IN (SELECT key FROM issues)
    -- A blocker outside the mirror goes with the issues that it blocks.
    OR value ->> 'node' IN (SELECT blocker_key FROM blocked_spans WHERE left_at IS NULL
                            EXCEPT SELECT key FROM all_issues))
ORDER BY holds_up DESC, 1;

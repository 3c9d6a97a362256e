-- What must be done first to free each blocked issue?
-- The far ends of its chains: open blockers that wait for no open issue in the mirror.
WITH RECURSIVE blocks AS MATERIALIZED (
    SELECT blocker_key AS blocker, key AS blocked
    FROM all_blocked_spans WHERE cause = 'link' AND left_at IS NULL
), reach (root, key) AS (
    SELECT blocker, blocked FROM blocks WHERE blocker NOT IN (SELECT blocked FROM blocks)
    UNION
    SELECT root, blocked FROM reach JOIN blocks ON blocker = reach.key
)
SELECT reach.key, root AS start_with, i.status, i.assignee
FROM reach LEFT JOIN all_issues i ON i.key = root
WHERE reach.key IN (SELECT key FROM issues)
ORDER BY reach.key, root;

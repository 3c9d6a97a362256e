events (at, created, resolved, discarded) AS (
    SELECT created_at, 1, 0, 0 FROM scope WHERE created_at >= :since
    UNION ALL
    SELECT scope.finished_at, 0, NOT discarded, discarded
    FROM scope CROSS JOIN issue_flow USING (item_id) WHERE scope.finished_at >= :since
), edges (n, at) AS MATERIALIZED (
    SELECT key, value FROM json_each(:bar_edges)
), counts AS (
    -- Rounding finds the nearest edge, also across a clock change. The event lies on one side.
    SELECT n - (events.at < edges.at) AS bar,
           sum(created) AS created, sum(resolved) AS resolved, sum(discarded) AS discarded
    FROM events CROSS JOIN edges
        ON n = round((julianday(events.at) - julianday(:first_midnight)) / :bar_days)
    GROUP BY bar
)
SELECT at, coalesce(created, 0) AS created, coalesce(resolved, 0) AS resolved,
       coalesce(discarded, 0) AS discarded
FROM edges LEFT JOIN counts ON bar = n
WHERE at < :until AND EXISTS (SELECT 1 FROM counts)
ORDER BY n;

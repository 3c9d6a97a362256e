events (at, created, resolved) AS (
    SELECT created_at, 1, 0 FROM scope WHERE created_at >= :since
    UNION ALL
    SELECT finished_at, 0, 1 FROM scope WHERE finished_at >= :since
), edges (n, at) AS MATERIALIZED (
    SELECT key, value FROM json_each(:bar_edges)
), counts AS (
    -- Rounding finds the nearest edge, also across a clock change. The event lies on one side.
    SELECT n - (events.at < edges.at) AS bar, sum(created) AS created, sum(resolved) AS resolved
    FROM events CROSS JOIN edges
        ON n = round((julianday(events.at) - julianday(:first_midnight)) / :bar_days)
    GROUP BY bar
)
SELECT at, coalesce(created, 0) AS created, coalesce(resolved, 0) AS resolved
FROM edges LEFT JOIN counts ON bar = n
WHERE at < :until AND EXISTS (SELECT 1 FROM counts)
ORDER BY n;

events (at, created, resolved) AS (
    SELECT created_at, 1, 0 FROM scope
    UNION ALL
    SELECT finished_at, 0, 1 FROM scope
), counts AS (
    SELECT (unixepoch(at) - unixepoch(:since)) / (:bar_days * 86400) AS n,
           sum(created) AS created, sum(resolved) AS resolved
    FROM events WHERE at >= :since
    GROUP BY n
), bars (n, at) AS (
    SELECT 0, :since
    UNION ALL
    SELECT n + 1, strftime('%Y-%m-%dT%H:%M:%fZ', at, '+:bar_days days') AS next
    FROM bars WHERE next < :until
)
SELECT at, coalesce(created, 0) AS created, coalesce(resolved, 0) AS resolved
FROM bars LEFT JOIN counts USING (n)
WHERE EXISTS (SELECT 1 FROM counts)
ORDER BY at;

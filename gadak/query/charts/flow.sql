stays AS MATERIALIZED (
    SELECT s.status_category AS category, s.entered_at, s.left_at
    FROM scope CROSS JOIN status_spans s USING (item_id)
    WHERE finished_at IS NULL OR finished_at >= :since
), moves (at, category, change) AS (
    SELECT entered_at, category, 1 FROM stays
    UNION ALL
    SELECT left_at, category, -1 FROM stays
), changes AS (
    SELECT iif(at < :since, 0,
               1 + (unixepoch(at) - unixepoch(:since)) / (:flow_days * 86400)) AS n,
           category, sum(change) AS change
    FROM moves WHERE at < :until
    GROUP BY n, category
), points (n, at) AS (
    SELECT 0, :since
    UNION ALL
    SELECT n + 1, min(:until, strftime('%Y-%m-%dT%H:%M:%fZ', at, '+:flow_days days'))
    FROM points WHERE at < :until
)
SELECT at,
       sum(change * (category = 'new')) AS to_do,
       sum(change * (category = 'inprogress')) AS in_progress,
       sum(change * (category = 'done')) AS done,
       sum(change * (category = 'unknown')) AS unknown
FROM points JOIN (SELECT * FROM changes UNION ALL SELECT 0, '', 0) c ON c.n <= points.n
WHERE EXISTS (SELECT 1 FROM changes)
GROUP BY at
ORDER BY at;

stays AS MATERIALIZED (
    SELECT :band AS band, s.entered_at, s.left_at
    FROM scope CROSS JOIN status_spans s USING (item_id)
    WHERE finished_at >= :since OR finished_at IS NULL
      -- An issue without history can be done with no date. This one was done before the period.
      AND NOT (s.status_category = 'done' AND s.left_at IS NULL AND s.entered_at < :since)
), moves (at, band, change) AS (
    SELECT entered_at, band, 1 FROM stays
    UNION ALL
    SELECT left_at, band, -1 FROM stays
), points (n, at) AS MATERIALIZED (
    SELECT key, value FROM json_each(:flow_edges)
), changes AS (
    -- A move shows at the next point. Rounding finds the nearest one, also across a clock change.
    SELECT iif(moves.at < :since, 0, n + (moves.at >= points.at)) AS point,
           band, sum(change) AS change
    FROM moves CROSS JOIN points
        ON n = max(0, round((julianday(moves.at) - julianday(:first_midnight)) / :flow_days))
    WHERE moves.at < :until AND band IS NOT NULL
    GROUP BY point, band
)
SELECT at,
       :band_counts
FROM points LEFT JOIN changes ON point <= n
WHERE EXISTS (SELECT 1 FROM changes)
GROUP BY n
ORDER BY n;

cycles AS (
    SELECT item_id, key, finished_at, julianday(finished_at) - julianday(started_at) AS days
    FROM scope WHERE started_at IS NOT NULL AND finished_at >= :since
), ranked AS MATERIALIZED (
    SELECT *, cume_dist() OVER (ORDER BY days) AS share,
           row_number() OVER (ORDER BY finished_at, item_id) - 1 AS place
    FROM cycles
), figures AS (
    SELECT count(*) AS total,
           round(min(days) FILTER (WHERE share >= 0.5), 2) AS p50,
           round(min(days) FILTER (WHERE share >= 0.85), 2) AS p85
    FROM ranked
)
SELECT ranked.key, finished_at, round(days, 2) AS days, p50, p85, total, title AS summary
FROM figures CROSS JOIN ranked CROSS JOIN items ON items.id = item_id
WHERE place % (1 + (total - 1) / :max_rows) = 0
ORDER BY place;

cycles AS (
    SELECT item_id, scope.key, scope.finished_at,
           julianday(scope.finished_at) - julianday(scope.started_at) AS days
    FROM scope CROSS JOIN issue_flow USING (item_id)
    WHERE scope.started_at IS NOT NULL AND scope.finished_at >= :since AND NOT discarded
), ranked AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY days DESC, key) AS place FROM cycles
), figures AS (
    -- These are gadak's median(days) and nearest_rank(days, 85), written so that any SQLite runs it.
    SELECT total,
           round(avg(days) FILTER (WHERE place IN ((total + 1) / 2, total / 2 + 1)), 1) AS p50,
           round(min(days) FILTER (WHERE 100 * (total - place + 1) >= 85 * total), 1) AS p85
    FROM ranked CROSS JOIN (SELECT count(*) AS total FROM ranked)
)
SELECT ranked.key, finished_at, round(days, 1) AS days, p50, p85, total, title AS summary, url
FROM figures CROSS JOIN ranked CROSS JOIN items ON items.id = item_id
-- The slowest are always drawn. If the others are too many, every second or third is, and so on.
WHERE place <= :slowest_dots
   OR (place - :slowest_dots) % (1 + (total - :slowest_dots - 1) / (:max_rows - :slowest_dots)) = 0
ORDER BY place;

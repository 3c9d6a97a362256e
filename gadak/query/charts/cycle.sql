cycles AS (
    SELECT item_id, key, finished_at, julianday(finished_at) - julianday(started_at) AS days
    FROM scope WHERE started_at IS NOT NULL AND finished_at >= :since
), ranked AS MATERIALIZED (
    SELECT *, row_number() OVER (ORDER BY days DESC, key) AS place FROM cycles
), figures AS (
    -- Percentiles by nearest rank: the least time within which that share of the issues finished.
    SELECT total,
           round(min(days) FILTER (WHERE 100 * (total - place + 1) >= 50 * total), 1) AS p50,
           round(min(days) FILTER (WHERE 100 * (total - place + 1) >= 85 * total), 1) AS p85
    FROM ranked CROSS JOIN (SELECT count(*) AS total FROM ranked)
)
SELECT ranked.key, finished_at, round(days, 1) AS days, p50, p85, total, title AS summary, url
FROM figures CROSS JOIN ranked CROSS JOIN items ON items.id = item_id
-- The slowest are always drawn. If the others are too many, every second or third is, and so on.
WHERE place <= :slowest_dots
   OR (place - :slowest_dots) % (1 + (total - :slowest_dots - 1) / (:max_rows - :slowest_dots)) = 0
ORDER BY place;

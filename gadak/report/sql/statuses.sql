stays AS (
    SELECT item_id, s.status_id, s.status, s.status_category,
           julianday(min(coalesce(s.left_at, :until), :until))
               - julianday(max(s.entered_at, :since)) AS days
    FROM scope CROSS JOIN status_spans s USING (item_id)
    WHERE s.status_category != 'done' AND s.status_id IS NOT NULL
      AND (finished_at IS NULL OR finished_at >= :since)
), means AS (
    SELECT status_id, coalesce(max(status), status_id) AS name, status_category AS category,
           count(DISTINCT item_id) AS issues,
           round(sum(days) / count(DISTINCT item_id), 1) AS mean_days, count(*) OVER () AS total
    FROM stays WHERE days > 0
    GROUP BY status_id
    ORDER BY sum(days) DESC, status_id
    LIMIT :max_rows
)
-- Each team-managed project has statuses of its own, often with the same names.
SELECT iif(count(*) OVER (PARTITION BY name) > 1, name || ' (id ' || status_id || ')', name) AS status,
       category, issues, mean_days, total
FROM means
ORDER BY mean_days DESC, status;

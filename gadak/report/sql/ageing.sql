work AS (
    SELECT item_id, scope.key, s.status_id, s.status,
           julianday(:until) - julianday(started_at) AS age,
           julianday(:until) - julianday(s.entered_at) AS idle
    FROM scope CROSS JOIN status_spans s USING (item_id)
    WHERE finished_at IS NULL AND s.status_category = 'inprogress'
      AND s.entered_at < :until
      AND (s.left_at IS NULL OR s.left_at >= :until)
)
SELECT work.key, coalesce(status, status_id) AS status,
       round(age, 1) AS age_days, round(idle, 1) AS days_in_status, idle > :stale_days AS stale,
       count(*) OVER () AS total, sum(idle > :stale_days) OVER () AS total_stale,
       title AS summary, url
FROM work CROSS JOIN items ON items.id = item_id
ORDER BY age DESC, work.key
LIMIT :max_rows;

-- What was open on a given day?
-- By the status that each issue had then. A day means its first midnight. Types are as they are
-- today, unless you use `--as-of` in place of `date`. For a trend, ask `gadak metric open`.
-- These ages count from creation, while the metric `age` counts from the start of work.
-- :date TIME = now -- such as 2026-03-01, or 30d for 30 days ago
SELECT coalesce(s.status, '(unknown)') AS status, s.status_category, count(*) AS issues,
       round(median(julianday(:date) - julianday(i.created_at)), 1) AS median_age_days
FROM standard_issues i JOIN status_spans s USING (item_id)
WHERE s.status_category != 'done'
  AND s.entered_at <= :date AND (s.left_at IS NULL OR s.left_at > :date)
GROUP BY s.status_id
ORDER BY issues DESC;

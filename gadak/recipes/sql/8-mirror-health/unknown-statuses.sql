-- Which statuses could hide a reopen?
-- Those in any issue's history that have no known category. The demo has none.
SELECT status_id, max(status) AS name, count(DISTINCT item_id) AS issues
FROM status_spans
WHERE status_category = 'unknown' AND status_id IS NOT NULL
GROUP BY status_id
ORDER BY issues DESC;

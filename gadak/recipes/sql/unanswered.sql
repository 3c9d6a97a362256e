-- Which open issues has nobody answered?
-- The oldest first.
SELECT key, reporter, round(julianday(:as_of) - julianday(created_at), 1) AS days, summary
FROM issues_full i
WHERE status_category != 'done' AND hierarchy_level = 0 AND NOT EXISTS (
    SELECT 1 FROM comments c
    WHERE c.item_id = i.item_id AND c.author_id != coalesce(i.reporter_id, '')
      AND c.visibility_type IS NULL AND c.jsd_public IS NOT 0)
ORDER BY created_at;

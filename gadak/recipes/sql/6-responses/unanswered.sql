-- Which open issues has nobody answered?
-- The oldest first. Issues that were imported without their comments are left out.
SELECT i.key, i.reporter, round(julianday(:as_of) - julianday(i.created_at), 1) AS days, i.summary
FROM standard_issues i JOIN issue_flow f USING (item_id)
WHERE i.status_category != 'done' AND f.responded_at IS NULL
  AND item_id NOT IN (SELECT item_id FROM issue_caveats WHERE code = 'import_no_comments')
ORDER BY i.created_at;

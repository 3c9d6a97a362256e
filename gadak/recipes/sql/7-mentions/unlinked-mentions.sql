-- Which issues mention each other without a link?
-- References in descriptions and comments, other than to a parent or a child.
SELECT i.key, target.key AS mentions, target.status, r.via
FROM item_refs r
JOIN issues i USING (item_id)
JOIN all_issues target ON target.key = r.target_key
WHERE r.target_kind = 'issue'
  AND i.parent_key IS NOT target.key AND target.parent_key IS NOT i.key
  AND NOT EXISTS (SELECT 1 FROM links l WHERE l.item_id = r.item_id AND l.target_key = r.target_key)
ORDER BY i.updated_at DESC;

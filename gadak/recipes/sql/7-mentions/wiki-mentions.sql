-- Which wiki pages mention an issue?
-- By macro, link or bare key, in the page or its comments.
-- :key = -- the issue; by default, every issue
SELECT r.target_key AS key, p.space_key, page.title, page.url, r.via
FROM all_item_refs r
JOIN all_pages p USING (item_id)
JOIN all_items page ON page.id = r.item_id
WHERE r.target_kind = 'issue' AND r.target_key = coalesce(upper(:key), r.target_key)
  AND r.target_key IN (SELECT key FROM issues)
ORDER BY page.updated_at DESC;

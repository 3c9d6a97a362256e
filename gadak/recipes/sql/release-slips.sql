-- Which releases lost work that was planned for them?
-- Issues that were taken out of a version and are not back in it.
SELECT v.project_key, v.name, v.release_date, count(DISTINCT c.item_id) AS lost,
       group_concat(DISTINCT i.key) AS issues
FROM changelog c CROSS JOIN issues i USING (item_id) CROSS JOIN versions v ON v.id = c.from_id
WHERE c.field = 'fixVersions' AND c.from_id IS NOT NULL
  AND c.from_id NOT IN (SELECT value FROM json_each(i.fix_version_ids))
GROUP BY v.id
ORDER BY v.release_date DESC;

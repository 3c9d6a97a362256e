-- Which releases lost work that was planned for them?
-- Issues that were taken out of a version and are not back in it, nor in an earlier one. Versions
-- go by their release dates or, where those do not tell, by their order in the project.
WITH dated AS NOT MATERIALIZED (
    -- An unreleased version without a date, such as "Future", comes after all that have one.
    SELECT *, coalesce(release_date, iif(released, NULL, '9999')) AS due FROM versions
)
SELECT v.project_key, v.name, v.release_date, count(DISTINCT c.item_id) AS lost,
       group_concat(DISTINCT i.key) AS issues
FROM changelog c CROSS JOIN issues i USING (item_id) CROSS JOIN dated v ON v.id = c.from_id
WHERE c.field = 'fixVersions' AND c.from_id IS NOT NULL
  AND NOT EXISTS (
      SELECT 1 FROM json_each(i.fix_version_ids) fix CROSS JOIN dated present ON present.id = fix.value
      WHERE present.id = v.id OR iif(present.due != v.due, present.due < v.due,
          present.project_key = v.project_key AND present.position < v.position))
GROUP BY v.id
ORDER BY v.release_date DESC;

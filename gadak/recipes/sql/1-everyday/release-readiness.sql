-- How ready is each unreleased version?
-- An issue with two fix versions counts in both. Jira does not log when a version was released, so
-- one whose release date is still ahead counts as unreleased too.
SELECT v.project_key, v.name, v.release_date, count(*) AS issues,
       sum(i.status_category != 'done') AS open, sum(i.status_category = 'new') AS not_started,
       sum(i.item_id IN (SELECT item_id FROM blocked_spans WHERE left_at IS NULL)) AS blocked,
       total(i.story_points) FILTER (WHERE i.status_category != 'done') AS points_left,
       round(100 * avg(i.status_category = 'done')) AS percent_done
FROM standard_issues i CROSS JOIN json_each(i.fix_version_ids) fix
CROSS JOIN versions v ON v.id = fix.value
WHERE NOT v.released OR v.release_date > local_day(:as_of)
GROUP BY v.id
ORDER BY v.release_date IS NULL, v.release_date;

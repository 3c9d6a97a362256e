-- How soon does a reporter hear back?
-- In working hours. The two times cover answered issues only, so read them beside the counts.
-- :since TIME = -- only issues created since then; by default, all
WITH waits AS MATERIALIZED (
    SELECT i.project_key, work_hours(i.created_at, (
        SELECT min(c.created_at) FROM comments c
        WHERE c.item_id = i.item_id AND c.author_id != coalesce(i.reporter_id, '')
          AND c.visibility_type IS NULL AND c.jsd_public IS NOT 0)) AS hours
    FROM issues i WHERE i.hierarchy_level = 0 AND i.created_at >= coalesce(:since, '')
)
SELECT project_key, count(*) AS issues, count(hours) AS answered,
       round(median(hours), 1) AS median_work_hours,
       round(nearest_rank(hours, 85), 1) AS p85_work_hours
FROM waits
GROUP BY project_key;

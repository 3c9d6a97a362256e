-- How much is finished each week?
-- The last row is of the week so far. Discarded work is left out.
-- :since TIME = 13w -- a time in the first week
WITH RECURSIVE weeks (week) AS (
    SELECT date(local_day(:since), 'weekday 0', '-6 days')
    UNION ALL
    SELECT date(week, '+7 days') FROM weeks WHERE date(week, '+7 days') <= local_day(:as_of)
), finishes AS MATERIALIZED (
    SELECT date(local_day(f.finished_at), 'weekday 0', '-6 days') AS week, i.story_points
    FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.hierarchy_level = 0 AND f.finished_at >= date(:since, '-8 days') AND NOT f.discarded
)
SELECT weeks.week, count(finishes.week) AS finished, total(story_points) AS points
FROM weeks LEFT JOIN finishes USING (week)
GROUP BY weeks.week
ORDER BY weeks.week;

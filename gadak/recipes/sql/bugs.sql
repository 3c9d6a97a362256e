-- Do bugs come in faster than they go out?
-- Bugs created and finished each week. Types have no category, so this goes by the name of
-- one.
-- :type = Bug -- the issue type
-- :since TIME = 13w -- a time in the first week
WITH RECURSIVE weeks (week) AS (
    SELECT date(local_day(:since), 'weekday 0', '-6 days')
    UNION ALL
    SELECT date(week, '+7 days') FROM weeks WHERE date(week, '+7 days') <= local_day(:as_of)
), bugs AS MATERIALIZED (
    SELECT local_day(i.created_at) AS created_on, local_day(f.finished_at) AS finished_on,
           i.status_category != 'done' AS is_open
    FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.issue_type = :type
)
SELECT week, sum(created_on BETWEEN week AND date(week, '+6 days')) AS created,
       count(*) FILTER (WHERE finished_on BETWEEN week AND date(week, '+6 days')) AS finished,
       count(*) FILTER (WHERE created_on <= date(week, '+6 days')
                          AND (is_open OR finished_on > date(week, '+6 days'))) AS open_at_end
FROM weeks, bugs
GROUP BY week
ORDER BY week;

-- Which open epics and initiatives are stuck or swelling?
-- Standard issues at any depth below each. `idle_days` is the time since one of them last changed
-- status. It is swelling if more were created than finished in the period.
-- :since TIME = 4w -- the start of the period
WITH below AS (
    SELECT a.ancestor_key AS key, count(*) AS issues, sum(i.status_category = 'done') AS done,
           total(i.story_points) FILTER (WHERE i.status_category != 'done') AS points_left,
           sum(i.created_at >= :since) AS created_lately,
           count(*) FILTER (WHERE f.finished_at >= :since) AS finished_lately,
           max(nullif(s.entered_at, i.created_at)) AS last_move
    FROM ancestors a JOIN issues i USING (item_id) JOIN issue_flow f USING (item_id)
    JOIN status_spans s USING (item_id)
    WHERE i.hierarchy_level = 0 AND s.left_at IS NULL
    GROUP BY a.ancestor_key
)
SELECT top.key, top.issue_type, coalesce(issues, 0) AS issues, done, points_left,
       created_lately, finished_lately,
       round(julianday(:as_of) - julianday(coalesce(last_move, top.created_at)), 1) AS idle_days,
       CASE WHEN coalesce(last_move, top.created_at) < :since THEN 'stuck'
            WHEN created_lately > finished_lately THEN 'swelling' END AS trouble,
       top.summary
FROM issues_full top LEFT JOIN below USING (key)
WHERE top.hierarchy_level >= 1 AND top.status_category != 'done'
ORDER BY top.hierarchy_level DESC, idle_days DESC;

-- Which open epics and initiatives are stuck or swelling?
-- Standard issues at any depth below each, and sub-tasks that lie directly under an epic.
-- `idle_days` is the time since one of them last changed status, and is unknown without history.
-- It is swelling if more were created than closed in the period.
-- :since TIME = 4w -- the start of the period
WITH work AS (
    SELECT item_id FROM all_standard_issues
    UNION ALL
    SELECT item_id FROM all_issues
    WHERE hierarchy_level < 0 AND parent_key IN (SELECT key FROM all_issues WHERE hierarchy_level >= 1)
), below AS MATERIALIZED (
    SELECT a.ancestor_key AS key, count(*) AS issues, sum(i.status_category = 'done') AS done,
           total(i.story_points) FILTER (WHERE i.status_category != 'done') AS points_left,
           sum(i.created_at >= :since) AS created_lately,
           count(*) FILTER (WHERE f.delivered_at >= :since) AS finished_lately,
           count(*) FILTER (WHERE f.finished_at >= :since) AS closed_lately,
           max(nullif(s.entered_at, i.created_at)) AS last_move,
           max(item_id IN (SELECT item_id FROM all_issue_caveats
                           WHERE code IN ('no_history', 'import_no_history'))) AS lacks_history
    FROM all_ancestors a JOIN all_issues i USING (item_id) JOIN all_issue_flow f USING (item_id)
    JOIN all_status_spans s USING (item_id)
    WHERE +item_id IN work AND s.left_at IS NULL
    GROUP BY a.ancestor_key
), tops AS (
    SELECT *, iif(lacks_history, NULL, coalesce(last_move, created_at)) AS idle_since
    FROM issues_full LEFT JOIN below USING (key)
    WHERE hierarchy_level >= 1 AND status_category != 'done'
)
SELECT key, issue_type, coalesce(issues, 0) AS issues, done, points_left,
       created_lately, finished_lately,
       round(julianday(:as_of) - julianday(idle_since), 1) AS idle_days,
       CASE WHEN idle_since < :since THEN 'stuck'
            WHEN created_lately > closed_lately THEN 'swelling' END AS trouble,
       summary
FROM tops
ORDER BY hierarchy_level DESC, idle_days DESC;

-- Is the backlog growing?
-- Issues created and finished each month. One that was reopened counts as open until its last
-- finish.
WITH events AS (
    SELECT substr(local_day(created_at), 1, 7) AS month, 1 AS created, 0 AS finished
    FROM issues WHERE hierarchy_level = 0
    UNION ALL
    SELECT substr(local_day(f.finished_at), 1, 7), 0, 1
    FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.hierarchy_level = 0 AND f.finished_at IS NOT NULL
)
SELECT month, sum(created) AS created, sum(finished) AS finished,
       sum(sum(created - finished)) OVER (ORDER BY month) AS open_at_end
FROM events
GROUP BY month
ORDER BY month;

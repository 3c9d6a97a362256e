-- How much work has been in progress over time?
-- The issues in an in-progress status now, and at the same time of each earlier week.
-- :since TIME = 13w -- how far back to go
WITH RECURSIVE instants (instant) AS (
    SELECT :as_of
    UNION ALL
    SELECT strftime('%Y-%m-%dT%H:%M:%fZ', instant, '-7 days') FROM instants
    WHERE julianday(instant, '-7 days') >= julianday(:since, '-1 minute')
), stays AS MATERIALIZED (
    SELECT entered_at, coalesce(left_at, '9999') AS left_at
    FROM issues i JOIN status_spans s USING (item_id)
    WHERE i.hierarchy_level = 0 AND s.status_category = 'inprogress'
      AND coalesce(left_at, '9999') >= date(:since, '-1 day')
)
SELECT local_day(instant) AS day, count(entered_at) AS in_progress
FROM instants LEFT JOIN stays ON entered_at <= instant AND left_at > instant
GROUP BY instant
ORDER BY instant;

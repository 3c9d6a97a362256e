-- What share of the cycle time is active work?
-- Active time is time in an in-progress status while not blocked. Jira cannot tell which of those
-- statuses are queues, so name them, as in `--param queues="In Review,Ready for QA"`.
-- :queues = -- in-progress statuses that count as waiting, between commas
-- :since TIME = 1y -- count issues finished since then
WITH queues AS (
    SELECT id, name FROM statuses
    WHERE instr(lower(',' || replace(:queues, ', ', ',') || ','), lower(',' || name || ','))
), finished AS MATERIALIZED (
    SELECT item_id, i.project_key, f.cycle_days FROM issues i JOIN issue_flow f USING (item_id)
    WHERE i.hierarchy_level = 0 AND f.finished_at >= :since AND f.cycle_days > 0 AND NOT f.discarded
), blocks AS MATERIALIZED (
    -- Each span counts from where the earlier ones end, so that overlaps count once.
    SELECT item_id, left_at, max(entered_at, coalesce(max(left_at) OVER earlier, '')) AS entered_at
    FROM blocked_spans
    WINDOW earlier AS (PARTITION BY item_id ORDER BY entered_at
                       ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), stays AS (
    SELECT s.item_id, s.seconds / 86400 - total(max(0,
        julianday(min(s.left_at, b.left_at)) - julianday(max(s.entered_at, b.entered_at)))) AS days
    FROM finished JOIN status_spans s USING (item_id) LEFT JOIN blocks b USING (item_id)
    WHERE s.status_category = 'inprogress' AND s.status_id NOT IN (SELECT id FROM queues)
    GROUP BY s.item_id, s.entered_at
), active AS (
    SELECT item_id, sum(days) AS days FROM stays GROUP BY item_id
)
SELECT project_key, count(*) AS finished, round(sum(cycle_days), 1) AS cycle_days,
       round(total(active.days), 1) AS active_days,
       round(100 * total(active.days) / sum(cycle_days), 1) AS percent,
       (SELECT group_concat(DISTINCT name) FROM queues) AS queues_found
FROM finished LEFT JOIN active USING (item_id)
GROUP BY project_key;

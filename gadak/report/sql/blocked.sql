spans AS (
    -- The part of each blocked span that lies in the period and after the start of work.
    SELECT item_id, scope.key, coalesce(blocker_key, cause) AS reason,
           max(b.entered_at, started_at, :since) AS began,
           min(coalesce(b.left_at, :until), :until) AS ended
    FROM blocked_spans b CROSS JOIN scope USING (item_id)
    WHERE began < ended
), parts AS (
    -- Where spans overlap, each counts from the end of the earlier ones.
    SELECT *, coalesce(max(ended) OVER (PARTITION BY item_id ORDER BY began, ended
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), began) AS counted_until
    FROM spans
), blocked AS (
    SELECT item_id, key, group_concat(DISTINCT reason) AS reasons, max(ended) = :until AS lasts,
           sum(max(0, julianday(ended) - julianday(max(began, counted_until)))) AS days
    FROM parts GROUP BY item_id
)
SELECT blocked.key, round(days, 1) AS days, reasons, lasts, count(*) OVER () AS total,
       round(sum(days) OVER (), 1) AS total_days, sum(lasts) OVER () AS total_lasting,
       title AS summary, url
FROM blocked CROSS JOIN items ON items.id = item_id
ORDER BY blocked.days DESC, blocked.key
LIMIT :max_rows;

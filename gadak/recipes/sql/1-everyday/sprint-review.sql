-- What did the sprint take on, and what became of it?
-- `committed` and `added` are what came in, as estimated then. Each of those issues is in one of
-- the other rows, as estimated at the end or on leaving. `finished` is the sprint's velocity, so
-- dropped work has a row of its own, without points. The points are in the board's own estimate.
-- :sprint SPRINT = latest -- a name or id; by default the one that runs, or else the last
WITH parts AS MATERIALIZED (
    SELECT i.key, w.*, si.finished
    FROM sprint_work w JOIN sprint_issues si USING (item_id, sprint_id)
    JOIN standard_issues i USING (item_id)
    WHERE w.sprint_id = :sprint AND coalesce(w.committed, w.added, w.removed) IS NOT NULL
    ORDER BY i.created_at
), lines (position, line) AS (
    VALUES (1, 'committed'), (2, 'added'), (3, 'removed'), (4, 'finished'), (5, 'carried over'),
           (6, 'still open'), (7, 'discarded')
)
SELECT s.name AS sprint, line AS what, count(p.key) AS issues,
       CASE line
           WHEN 'committed' THEN total(committed)
           WHEN 'added' THEN total(added)
           WHEN 'removed' THEN total(removed)
           WHEN 'finished' THEN total(velocity)
           WHEN 'carried over' THEN total(carried_over)
           WHEN 'still open' THEN (
               SELECT estimate_left FROM sprint_days WHERE sprint_id = :sprint ORDER BY day DESC)
       END AS points,
       group_concat(p.key, ' ') AS keys
FROM sprints s, lines LEFT JOIN parts p ON CASE line
    WHEN 'committed' THEN committed IS NOT NULL
    WHEN 'added' THEN added IS NOT NULL
    WHEN 'removed' THEN removed IS NOT NULL
    WHEN 'finished' THEN velocity IS NOT NULL
    WHEN 'carried over' THEN carried_over IS NOT NULL
    WHEN 'still open' THEN NOT finished AND coalesce(removed, carried_over) IS NULL
    WHEN 'discarded' THEN finished AND velocity IS NULL END
WHERE s.id = :sprint AND (line != 'still open' OR s.state != 'closed')
GROUP BY position HAVING line != 'discarded' OR count(p.key) > 0
ORDER BY position;

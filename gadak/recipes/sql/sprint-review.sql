-- What did the sprint take on, and what became of it?
-- `committed` and `added` are what came in, with their points on coming in. Each of those issues is
-- in one of the other rows, with its points at the end; a removed one keeps those that it came
-- with.
-- :sprint SPRINT = latest -- a name or id; by default the one that runs, or else the last
WITH parts AS MATERIALIZED (
    SELECT i.key, si.* FROM sprint_issues si JOIN issues i USING (item_id)
    WHERE si.sprint_id = :sprint AND i.hierarchy_level = 0 AND (si.committed OR si.added_later)
    ORDER BY i.created_at
), lines (position, line) AS (
    VALUES (1, 'committed'), (2, 'added'), (3, 'removed'), (4, 'finished'), (5, 'carried over'),
           (6, 'still open')
)
SELECT s.name AS sprint, line AS what, count(p.key) AS issues,
       total(iif(position <= 3, points_at_start, points_at_end)) AS points,
       group_concat(p.key, ' ') AS keys
FROM sprints s, lines LEFT JOIN parts p ON CASE line
    WHEN 'committed' THEN committed
    WHEN 'added' THEN added_later
    WHEN 'removed' THEN left_at IS NOT NULL AND NOT finished AND NOT carried_over
    WHEN 'finished' THEN finished
    WHEN 'carried over' THEN carried_over
    ELSE left_at IS NULL AND NOT finished AND NOT carried_over END
WHERE s.id = :sprint AND (line != 'still open' OR s.state != 'closed')
GROUP BY position
ORDER BY position;

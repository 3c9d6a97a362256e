-- How did the sprint burn down?
-- Its scope and what was left of it at the end of each day. For a burn-up, take what is left from
-- the scope. The points are in the board's own estimate, which may be hours or a count of issues.
-- `issues` counts sub-tasks too, and the points do not.
-- :sprint SPRINT = latest -- a name or id; by default the one that runs, or else the last
SELECT s.name AS sprint, day, issues, issues_left, estimate AS points, estimate_left AS points_left
FROM sprint_days JOIN sprints s ON s.id = sprint_id
WHERE sprint_id = :sprint
ORDER BY day;

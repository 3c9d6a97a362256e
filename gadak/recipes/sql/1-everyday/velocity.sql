-- How much does each sprint deliver?
-- The last closed sprints, in the board's own estimate. Commitment is as estimated on coming in,
-- and velocity as at the close, as in `gadak metric committed,velocity --every sprint`.
-- :sprints = 10 -- how many
-- :since TIME = -- only sprints closed since then; by default, all
-- :until TIME = -- the first time left out
SELECT s.name AS sprint, local_day(w.closed_at) AS closed_on,
       total(w.committed) AS committed, total(w.added) AS added_later,
       total(w.velocity) AS velocity, total(w.carried_over) AS carried_over,
       count(w.velocity) AS issues_finished
FROM sprint_work w JOIN standard_issues USING (item_id) JOIN sprints s ON s.id = w.sprint_id
WHERE w.closed_at >= coalesce(:since, '') AND w.closed_at < coalesce(:until, '9999')
GROUP BY s.id
ORDER BY s.start_at DESC
LIMIT :sprints;

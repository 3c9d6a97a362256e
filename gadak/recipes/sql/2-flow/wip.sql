-- How much work has been in progress over time?
-- The issues in an in-progress status at the end of each week. The last row is of the last sync.
-- :since TIME = 13w -- how far back to go
-- :until TIME = -- the first time left out
-- weeks = gadak metric wip --every week
SELECT last_day AS day, wip AS in_progress
FROM weeks
ORDER BY period;

-- Do bugs come in faster than they go out?
-- Bugs created and delivered each week, and those open at its end. Duplicates and the like are not
-- `finished`: `gadak metric discarded` counts them. Types have no category, so this goes by name.
-- :type = Bug -- the issue type
-- :since TIME = 13w -- the start of the period
-- :until TIME = -- the first time left out
-- weeks = gadak metric created,throughput,open --by type --every week --level all
SELECT period AS week, created, throughput AS finished, open AS open_at_end
FROM weeks
WHERE type = :type
ORDER BY period;

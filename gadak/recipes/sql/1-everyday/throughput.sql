-- How much is finished each week?
-- The last row is of the week so far. Discarded work is left out.
-- :since TIME = 13w -- the start of the period
-- :until TIME = -- the first time left out
-- weeks = gadak metric throughput,throughput:story_points --every week
SELECT period AS week, throughput AS finished, throughput_story_points AS points
FROM weeks
ORDER BY period;

-- How soon does a reporter hear back?
-- In working hours. The two times cover answered issues only, so read them beside the counts.
-- :since TIME = -- only issues created since then; by default, all
-- :until TIME = -- the first time left out
-- responses = gadak metric created,response_time:count,response_time,response_time:p85
--     --by project --work-hours
SELECT project AS project_key, created AS issues, response_time_count AS answered,
       round(response_time, 1) AS median_work_hours, round(response_time_p85, 1) AS p85_work_hours
FROM responses
WHERE project IS NOT NULL
ORDER BY project;

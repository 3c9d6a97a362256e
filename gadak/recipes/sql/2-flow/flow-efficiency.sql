-- What share of the cycle time is active work?
-- Active time is time in an in-progress status while not blocked. Jira cannot tell which of those
-- statuses are queues, so name them, as in `--param queues="In Review,Ready for QA"`.
-- :queues = -- in-progress statuses that count as waiting, between commas
-- :since TIME = 1y -- count issues delivered since then
-- :until TIME = -- the first time left out
-- delivered = gadak metric throughput,cycle_time:sum,flow_efficiency --by project --queues {queues}
SELECT project AS project_key, throughput AS finished, round(cycle_time_sum, 1) AS cycle_days,
       round(cycle_time_sum * flow_efficiency / 100, 1) AS active_days,
       round(flow_efficiency, 1) AS percent,
       (SELECT group_concat(DISTINCT name) FROM statuses
        WHERE instr(casefold(',' || replace(:queues, ', ', ',') || ','), casefold(',' || name || ','))
       ) AS queues_found
FROM delivered
WHERE project IS NOT NULL
ORDER BY project;

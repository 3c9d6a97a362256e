-- What is my open work?
-- The most urgent first: by priority, then by due date, then what is in progress. `:me` is the
-- account that syncs, unless the setting `me` names someone else.
SELECT key, priority, status, duedate,
       item_id IN (SELECT item_id FROM blocked_spans WHERE left_at IS NULL) AS blocked, summary
FROM issues_full
WHERE assignee_id = :me AND status_category != 'done'
ORDER BY priority_rank = 0, priority_rank, duedate IS NULL, duedate,
         status_category != 'inprogress', created_at;

-- Which done issues are in no passing build?
-- Of the issues that Eiffel events name; drop the `AND key IN` line to add those that no change
-- names. It walks back from all passing builds at once, which is far quicker than asking
-- `issue_artifacts` about each issue. An issue that a later passing build took out is listed too.
WITH RECURSIVE passing (id) AS (
    SELECT artifact_id FROM all_artifacts WHERE passed
    UNION
    SELECT target FROM passing CROSS JOIN all_event_links ON event_id = passing.id
    WHERE holds IS NOT NULL
), latest AS (
    SELECT issue_key, claim, max(at || event_id) FROM issue_claims
    WHERE subject_id IN (SELECT id FROM passing) GROUP BY issue_key
)
SELECT key, summary, resolved_at
FROM issues_full
WHERE status_category = 'done'
  AND key IN (SELECT issue_key FROM issue_claims)
  AND key NOT IN (SELECT issue_key FROM latest WHERE claim != 'removed')
ORDER BY resolved_at DESC;

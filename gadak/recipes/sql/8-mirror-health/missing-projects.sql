-- Which projects do links lead to that the mirror lacks?
-- Candidates for the next `gadak sync --project`. The demo has none.
SELECT substr(target_key, 1, instr(target_key, '-') - 1) AS project,
       count(DISTINCT target_key) AS missing_issues
FROM links
WHERE target_key NOT IN (SELECT key FROM all_issue_keys)
GROUP BY project
ORDER BY missing_issues DESC;

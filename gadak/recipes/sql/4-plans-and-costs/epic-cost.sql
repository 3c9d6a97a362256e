-- What did each epic cost?
-- Hours logged on the epic itself, its issues and their sub-tasks.
WITH cost AS (
    SELECT iif(i.hierarchy_level = 1, i.key, i.epic_key) AS epic,
           round(sum(w.seconds) / 3600.0, 1) AS hours, count(DISTINCT w.author_id) AS people
    FROM all_worklogs w JOIN all_issues i USING (item_id)
    WHERE epic IS NOT NULL
    GROUP BY epic
)
SELECT *, (SELECT summary FROM issues_full WHERE key = epic) AS summary
FROM cost
WHERE epic IN (SELECT key FROM issues)
   -- An epic outside the mirror goes with its issues.
   OR epic IN (SELECT epic_key FROM issues EXCEPT SELECT key FROM all_issues)
ORDER BY hours DESC;

-- Which components' work comes back most?
-- Of the issues that were ever done, the share that was reopened. Components with fewer than ten
-- such issues are left out.
SELECT i.project_key, component.value AS component, count(*) AS ever_done,
       sum(i.reopen_count > 0) AS reopened, round(100 * avg(i.reopen_count > 0), 1) AS percent
FROM issues i, json_each(i.components) component
WHERE i.status_category = 'done' OR i.reopen_count > 0
GROUP BY 1, 2 HAVING ever_done >= 10
ORDER BY percent DESC;

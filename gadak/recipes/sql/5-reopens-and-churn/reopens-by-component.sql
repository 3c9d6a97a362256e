-- Which components' work comes back most?
-- `percent` is the share of the issues that were ever done that came back. `reopened` counts each
-- time, as `gadak metric reopened --by component` does. Components with fewer than ten such issues
-- are left out, and so are issues without history.
SELECT i.project_key, component.value AS component, count(*) AS ever_done,
       sum(i.reopen_count) AS reopened, round(100 * avg(i.reopen_count > 0), 1) AS percent
FROM standard_issues i, json_each(i.components) component
WHERE (i.status_category = 'done' OR i.reopen_count > 0) AND i.item_id NOT IN (
    SELECT item_id FROM issue_caveats WHERE code IN ('no_history', 'import_no_history'))
GROUP BY 1, 2 HAVING ever_done >= 10
ORDER BY percent DESC;

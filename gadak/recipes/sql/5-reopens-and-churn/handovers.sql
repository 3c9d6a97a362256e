-- Which issues pass from hand to hand?
-- Issues that more than one person has held.
WITH held AS (
    SELECT item_id, count(DISTINCT value_id) AS people, group_concat(DISTINCT value) AS names
    FROM field_history WHERE field = 'assignee' AND value_id IS NOT NULL
    GROUP BY item_id HAVING people > 1
)
SELECT key, people, names, summary
FROM held JOIN issues_full USING (item_id)
ORDER BY people DESC, item_id DESC;

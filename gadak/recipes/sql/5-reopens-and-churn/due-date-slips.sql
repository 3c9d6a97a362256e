-- Which due dates keep slipping?
-- How often each was put back, and by how many days in all.
SELECT i.key, count(*) AS slips,
       sum(julianday(later.value) - julianday(earlier.value)) AS days, i.duedate, i.status
FROM field_history earlier
CROSS JOIN field_history later ON later.item_id = earlier.item_id AND later.field = 'duedate'
    AND later.valid_from = earlier.valid_to
CROSS JOIN issues i ON i.item_id = earlier.item_id
WHERE earlier.field = 'duedate' AND later.value > earlier.value
GROUP BY i.item_id
ORDER BY slips DESC, days DESC;

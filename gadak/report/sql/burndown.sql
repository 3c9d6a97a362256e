-- The work in a sprint at the end of each day, as in `sprint_days`, but only of the chosen issues.
SELECT day, count(w.item_id) AS issues, count(w.item_id) FILTER (WHERE NOT finished) AS issues_left,
    total(estimate) AS estimate, total(estimate) FILTER (WHERE NOT finished) AS estimate_left
FROM (SELECT value ->> 0 AS day FROM json_each($days))
LEFT JOIN (
    SELECT day, w.item_id, finished, $estimate AS estimate
    FROM (
        SELECT h.*, (SELECT field FROM sprint_units WHERE sprint_id = $sprint) AS field
        FROM sprint_history h CROSS JOIN issues_full i USING (item_id)
        WHERE h.sprint_id = $sprint AND h.in_scope AND $is_chosen LIMIT -1
    ) w CROSS JOIN (SELECT value ->> 0 AS day, value ->> 1 AS instant FROM json_each($days))
    WHERE w.valid_from <= instant AND (w.valid_to IS NULL OR w.valid_to > instant)
) w USING (day)
GROUP BY day
ORDER BY day

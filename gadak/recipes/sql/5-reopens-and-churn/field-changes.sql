-- How does one field tend to change?
-- Each pair of old and new value, with how often it occurred. It works for custom fields too, as in
-- `--param field=severity`.
-- :field = priority -- its name in field_history
SELECT earlier.value AS old, later.value AS new, count(*) AS times
FROM field_history earlier JOIN field_history later
    ON later.item_id = earlier.item_id AND later.valid_from = earlier.valid_to
WHERE earlier.field = :field AND later.field = :field AND earlier.known
GROUP BY old, new
ORDER BY times DESC;

-- What is blocked, by what, and since when?
-- One row for each cause that holds now, the longest first.
SELECT b.key, b.cause, b.blocker_key, b.entered_at AS since, round(b.seconds / 86400, 1) AS days,
       i.status, i.assignee, i.summary
FROM blocked_spans b JOIN issues_full i USING (item_id)
WHERE b.left_at IS NULL
ORDER BY b.entered_at, b.key;

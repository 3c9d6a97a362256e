-- What is blocked, by what, and since when?
-- One row for each cause that holds now, the longest first. Without history, its start is unknown.
WITH causes AS (
    SELECT b.*, i.status, i.assignee, i.summary,
           item_id NOT IN (SELECT item_id FROM issue_caveats
                           WHERE code IN ('no_history', 'import_no_history'))
           OR b.entered_at > max(i.created_at, coalesce(
               (SELECT created_at FROM all_issues WHERE key = b.blocker_key), '')) AS is_dated
    FROM blocked_spans b JOIN issues_full i USING (item_id)
    WHERE b.left_at IS NULL
)
SELECT key, cause, blocker_key, iif(is_dated, entered_at, NULL) AS since,
       iif(is_dated, round(seconds / 86400, 1), NULL) AS days, status, assignee, summary
FROM causes
ORDER BY since NULLS LAST, key;

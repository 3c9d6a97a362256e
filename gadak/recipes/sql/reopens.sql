-- What came back after it was done, and why?
-- The reason is a guess: the first comment after the last reopen.
-- :since TIME = -- only issues reopened since then; by default, all
SELECT key, reopen_count, reopened_at, status, summary, reopen_reason
FROM issues_full
WHERE reopened_at >= coalesce(:since, '')
ORDER BY reopen_count DESC, reopened_at DESC;

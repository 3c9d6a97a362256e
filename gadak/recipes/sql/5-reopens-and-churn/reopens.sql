-- What came back after it was done, and why?
-- The reason is a guess: the first comment after the last reopen. To count, ask `gadak metric reopened`.
-- :since TIME = -- only issues last reopened since then; by default, all
-- :until TIME = -- the first time left out
SELECT key, reopen_count, reopened_at, status, summary, reopen_reason
FROM issues_full
WHERE reopened_at >= coalesce(:since, '') AND reopened_at < coalesce(:until, '9999')
ORDER BY reopen_count DESC, reopened_at DESC;

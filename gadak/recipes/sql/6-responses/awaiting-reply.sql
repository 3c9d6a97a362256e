-- Which open issues wait for their assignee's answer?
-- The last comment is by someone else. Those of bots do not count.
WITH last_comments AS (
    SELECT item_id, author, author_id, max(created_at) AS created_at FROM comments
    WHERE coalesce(author_id, '') NOT IN (SELECT id FROM bot_users)
    GROUP BY item_id
)
SELECT i.key, i.assignee, c.author AS last_word,
       round(julianday(:as_of) - julianday(c.created_at), 1) AS days_waiting
FROM issues i JOIN last_comments c USING (item_id)
WHERE i.status_category != 'done' AND i.assignee_id IS NOT NULL
  AND c.author_id IS NOT i.assignee_id
ORDER BY days_waiting DESC;

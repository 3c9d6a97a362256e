-- What happened since the last working day?
-- New issues, changes, comments and logged work, by person. The last working day follows
-- `[calendar]`, and counts from its first midnight. Changes of rank and other bookkeeping are left
-- out. `restricted` says who may see a comment or worklog, if not everyone may.
-- :since TIME = last working day -- where the list begins
-- :until TIME = -- the first time left out
SELECT a.author, a.key, a.at, a.kind, substr(a.detail, 1, 200) AS detail, i.summary, a.restricted
FROM activity a JOIN issues_full i ON i.item_id = a.item_id
WHERE a.at >= :since AND a.at < coalesce(:until, '9999') AND coalesce(a.field, '') NOT IN (
    VALUES ('worklogid'), ('timespent'), ('timeestimate'), ('workflow'), ('custom:Rank')
    UNION ALL SELECT id FROM fields WHERE type LIKE '%-rank')
ORDER BY a.author, a.key, a.at;
